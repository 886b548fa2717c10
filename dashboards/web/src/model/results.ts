import type { Measurement, Result, RunSummary, Status } from "../api/types";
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
