// What a chart of one series shows, apart from how it is drawn.
import type { Point } from "../api/types";
import { isFault } from "../model/results";
import { DAY, seconds, type Range } from "./axes";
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

/** The index of the visible point that is nearest to a date. */
export function nearest({ points, dates }: Pick<SeriesView, "points" | "dates">, at: number): number | undefined {
  let best: Dated | undefined;
  for (const point of within(points, dates))
    if (!best || Math.abs(point.at - at) <= Math.abs(best.at - at)) best = point;
  return best && points.indexOf(best);
}

/** An overlay's result for the night of `point`: of the same build, or else within half a day. A fault goes first. */
export function counterpart({ points }: Overlay, point: Dated): Dated | undefined {
  const distance = (other: Dated) => Math.abs(other.at - point.at);
  const near = points.filter((other) => distance(other) < DAY / 2);
  const same = (near.length > 0 ? near : points).filter((other) => other.build === point.build);
  const fault = (other: Dated) => Number(isFault(other.status));
  return (same.length > 0 ? same : near).sort((a, b) => fault(b) - fault(a) || distance(a) - distance(b))[0];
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
