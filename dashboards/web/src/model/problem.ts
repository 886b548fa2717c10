const SIZES = "(\\d+(?:x\\d+)+)";
const CONV_KEY = new RegExp(
  `^conv-(\\w+)-(\\w+)-(\\w+)-n(\\d+)-c(\\d+)-i${SIZES}-k(\\d+)-f${SIZES}-p${SIZES}-s${SIZES}-d${SIZES}-g(\\d+)(-t.+)?$`,
);

interface Convolution {
  direction: string;
  dtype: string;
  layout: string;
  n: number;
  c: number;
  k: number;
  groups: number;
  input: number[];
  filter: number[];
  padding: number[];
  stride: number[];
  dilation: number[];
  transposed: boolean;
}

function parseKey(key: string): Convolution | null {
  const match = CONV_KEY.exec(key);
  if (!match) return null;
  const text = (group: number) => match[group] ?? "";
  const sizes = (group: number) => text(group).split("x").map(Number);
  return {
    direction: text(1),
    dtype: text(2),
    layout: text(3),
    n: Number(text(4)),
    c: Number(text(5)),
    input: sizes(6),
    k: Number(text(7)),
    filter: sizes(8),
    padding: sizes(9),
    stride: sizes(10),
    dilation: sizes(11),
    groups: Number(text(12)),
    transposed: text(13) !== "",
  };
}

function product(sizes: number[]): number {
  return sizes.reduce((all, size) => all * size, 1);
}

function outputSize(conv: Convolution): number[] {
  return conv.input.map((input, axis) => {
    const along = (sizes: number[]) => sizes[axis] ?? 1;
    const reach = along(conv.dilation) * (along(conv.filter) - 1) + 1;
    return Math.floor((input + 2 * along(conv.padding) - reach) / along(conv.stride)) + 1;
  });
}

/** Two operations per multiply-add, padding included. Null for anything but a convolution. */
export function teraflopsPerSecond(key: string, ms: number): number | null {
  const conv = parseKey(key);
  if (!conv) return null;
  const positions = product(conv.transposed ? conv.input : outputSize(conv));
  return (2 * conv.n * conv.k * (conv.c / conv.groups) * positions * product(conv.filter)) / (ms * 1e9);
}

/** " s2" for a stride of 2x2, and nothing for 1x1. */
function unlessOne(letter: string, sizes: number[]): string {
  const uniform = sizes.every((size) => size === sizes[0]);
  if (uniform && sizes[0] === 1) return "";
  return ` ${letter}${uniform ? sizes[0] : sizes.join("×")}`;
}

export interface Named {
  problem: string;
  layer?: string;
}

export interface Description {
  name: string; // the layer's, or else its shape
  direction: string;
  details: string;
}

export function describe({ problem, layer }: Named): Description {
  const conv = parseKey(problem);
  if (!conv) {
    const name = problem.replace(/^bench:/, "");
    return { name: layer || name, direction: "", details: layer && layer !== name ? name : "" };
  }
  const filter =
    conv.filter.join("×") + unlessOne("s", conv.stride) + unlessOne("d", conv.dilation) + unlessOne("g", [conv.groups]);
  const shape = `${filter}${conv.transposed ? " transposed" : ""} · ${conv.c}→${conv.k} · ${conv.input.join("×")}`;
  const data = `n${conv.n} ${conv.dtype} ${conv.layout.toUpperCase()}`;
  if (layer) return { name: layer, direction: conv.direction, details: `${shape} · ${data}` };
  return { name: shape, direction: conv.direction, details: `${data} · pad ${conv.padding.join("×")}` };
}

export function title(named: Named): string {
  const { name, direction } = describe(named);
  return `${name} ${direction}`.trim();
}

/** A test for texts that hold every word of `query`, in any case. */
export function matcher(query: string): (...texts: (string | undefined)[]) => boolean {
  const wanted = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (wanted.length === 0) return () => true;
  return (...texts) => {
    const all = texts.join(" ").toLowerCase();
    return wanted.every((word) => all.includes(word));
  };
}
