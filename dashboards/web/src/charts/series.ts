// What a chart of one series shows, apart from how it is drawn.
import type { Point } from "../api/types";
import { seconds, type Range } from "./axes";
import type { SolverStyles } from "./solvers";

export type Measure = "time" | "error";

export interface Dated extends Point {
  at: number; // seconds since the epoch
}

export interface Mark {
  at: number;
  label: string;
  colour: string; // the name of a CSS variable
}

export interface Overlay {
  target: string;
  points: Dated[];
  dash: readonly number[];
}

export interface SeriesView {
  measure: Measure;
  points: Dated[];
  styles: SolverStyles;
  dates: Range;
  log: boolean;
  marks: Mark[];
  overlays?: Overlay[];
  context?: boolean; // the baseline and the library's versions
}

export function dated(points: Point[]): Dated[] {
  return points.map((point) => ({ ...point, at: seconds(point.date) }));
}

export function within(points: Dated[], [from, to]: Range): Dated[] {
  return points.filter((point) => point.at >= from && point.at <= to);
}

/** Infinity for an output that held NaN, and null where nothing was measured. */
export function valueOf(point: Point, measure: Measure): number | null {
  if (measure === "time") return point.time_ms;
  return point.error ? (point.error.value ?? Infinity) : null;
}

/** The values that the vertical axis has to hold. The spread is left out: one slow sample would flatten the rest. */
export function visibleValues(view: SeriesView): number[] {
  const lists = [view.points, ...(view.overlays ?? []).map((overlay) => overlay.points)];
  const values = lists.flatMap((points) => within(points, view.dates).map((point) => valueOf(point, view.measure)));
  if (view.context) values.push(...within(view.points, view.dates).map((point) => point.baseline_ms ?? null));
  return values.filter((value): value is number => Number.isFinite(value));
}

/** Whether a line may join two neighbours: errors of different metrics are never compared. */
export function joinable(a: Point, b: Point, measure: Measure): boolean {
  const drawn = (point: Point) => Number.isFinite(valueOf(point, measure));
  return drawn(a) && drawn(b) && (measure === "time" || a.error?.metric === b.error?.metric);
}

export function versionChanges(points: Dated[]): Dated[] {
  const known = points.filter((point) => point.version !== undefined);
  return known.filter((point, i) => i > 0 && point.version !== known[i - 1]?.version);
}
