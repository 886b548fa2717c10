// Solvers differ by colour and by the shape of their points.
const COLOURS = 8;

// Outlines in a box from -1 to 1, as SVG paths, for both the canvas and the legend.
const SHAPES = [
  "M-.9 0a.9 .9 0 1 0 1.8 0a.9 .9 0 1 0-1.8 0",
  "M-.85-.85h1.7v1.7h-1.7z",
  "M0-1.15L1.15 .9h-2.3z",
  "M0-1.2L1.2 0L0 1.2L-1.2 0z",
  "M0 1.15L1.15-.9h-2.3z",
] as const;

export interface SolverStyle {
  colour: string; // the name of a CSS variable
  shape: string;
}

export type SolverStyles = (id: string | null | undefined) => SolverStyle;

/** For ids in order of time. The solver before the last change comes first, as in an incident's charts. */
export function stylesOverTime(ids: (string | undefined)[]): SolverStyles {
  const [newest, before, ...older] = new Set(ids.filter(Boolean).reverse());
  return solverStyles([before, newest, ...older]);
}

/** Styles in order of first appearance in `ids`. */
export function solverStyles(ids: Iterable<string | null | undefined>): SolverStyles {
  const order = new Map<string, number>();
  for (const id of ids) if (id != null && !order.has(id)) order.set(id, order.size);
  return (id) => {
    const index = id == null ? undefined : order.get(id);
    if (index === undefined) return { colour: order.size === 0 ? "series-0" : "muted", shape: SHAPES[0] };
    return { colour: `series-${index % COLOURS}`, shape: SHAPES[index % SHAPES.length] ?? SHAPES[0] };
  };
}
