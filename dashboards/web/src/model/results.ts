import type { ComparedLayer, Comparison, Measurement, Reading, Result, RunSummary, Status } from "../api/types";
import { formatCount, formatPercent, plural } from "./format";

export function median(values: readonly number[] | undefined): number | null {
  const sorted = [...(values ?? [])].sort((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

/** A problem that the library or the card cannot take is skipped, which is no fault. */
export function isFault(status: Status): boolean {
  return status !== "ok" && status !== "unsupported" && status !== "out_of_memory";
}

export function faultsFirst<T>(rows: T[], statusOf: (row: T) => Status | undefined): T[] {
  return [true, false].flatMap((fault) => rows.filter((row) => isFault(statusOf(row) ?? "ok") === fault));
}

/** For an order by change: a layer that is broken, or that worked and is gone, is worse than any ratio. */
export function changeRank(
  ratio: number | null | undefined,
  before: Reading | null | undefined,
  after: Pick<Reading, "status"> | null,
) {
  if (after && isFault(after.status)) return Infinity;
  return before?.status === "ok" && after?.status !== "ok" ? Number.MAX_VALUE : ratio;
}

export function kernelRemark(layer: Partial<ComparedLayer> | undefined): string | undefined {
  return layer?.kernel_change && `Kernels: ${layer.kernel_change}`;
}

export function faultCount({ statuses }: RunSummary): number {
  return (Object.entries(statuses) as [Status, number][]).reduce(
    (sum, [status, count]) => sum + (isFault(status) ? count : 0),
    0,
  );
}

export function notOkCount(run: RunSummary): number {
  return resultCount(run) - (run.statuses["ok"] ?? 0);
}

export function resultCount(run: RunSummary): number {
  return Object.values(run.statuses).reduce((sum, count) => sum + count, 0);
}

export function correctTime(measurement: Measurement): number | null {
  return measurement.status === "ok" ? median(measurement.time_ms) : null;
}

export function bestCorrectTime(result: Result): number {
  return Math.min(...[result, ...(result.candidates ?? [])].map((solver) => correctTime(solver) ?? Infinity));
}

/** Picked time over the best correct time. Null without candidates, or where the pick is not ok. */
export function pickCost(result: Result): number | null {
  const picked = result.candidates?.length ? correctTime(result) : null;
  return picked === null ? null : picked / bestCorrectTime(result);
}

export function diagnosisFacts({ diagnosis }: Result): string[] {
  if (!diagnosis) return [];
  const { bad_share, first_bad_index, boundary, unwritten, guard_bytes, scale } = diagnosis;
  const facts = [`${bad_share > 0 && bad_share < 0.001 ? "Under 0.1%" : formatPercent(bad_share)} of elements are bad`];
  if (first_bad_index !== undefined) {
    facts.push(`The first is at index ${formatCount(first_bad_index)}${boundary ? `, at ${boundary}` : ""}`);
  }
  if (unwritten) facts.push(`${plural(unwritten, "output")} never written`);
  if (guard_bytes) facts.push(`${plural(guard_bytes, "byte")} written outside the output`);
  if (scale !== undefined) facts.push(`The output is ${scale.toFixed(2)} of the reference`);
  return facts;
}

/** Of a brief comparison's steady layers only the ratio is known. */
export function everyLayer({ layers, steady = [] }: Comparison): Pick<ComparedLayer, "problem" | "ratio">[] {
  return [...layers, ...steady];
}

/** Which layers a comparison's totals lack, such as "2 added, 1 not ok in one run or both"; empty if none. */
export function leftOutOf({ layers, suites }: Comparison): string {
  const count = (test: (layer: ComparedLayer) => boolean) => layers.filter(test).length;
  const parts = [
    [count(({ base }) => !base), "added"],
    [count(({ head }) => !head), "missing"],
    [count(({ base, head, ratio }) => !!base && !!head && ratio === null), "not ok in one run or both"],
  ] as const;
  const unrun = suites.filter(({ head_run: run }) => run === null).length;
  return [
    ...parts.flatMap(([layerCount, why]) => (layerCount > 0 ? `${formatCount(layerCount)} ${why}` : [])),
    ...(unrun > 0 ? [`${plural(unrun, "model")} that the head did not run`] : []),
  ].join(", ");
}
