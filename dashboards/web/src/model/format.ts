import type { NumericalError, Solver } from "../api/types";

export const ABSENT = "–";

/** A change of time below this share is drawn as no change. The server's findings have thresholds of their own. */
export const NOTABLE_CHANGE = 0.05;

// Not Intl.NumberFormat, which is slow to set up.
export function formatCount(count: number): string {
  return count.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
}

let collator: Intl.Collator | undefined;

/** Orders names as people do: layer2 before layer10. */
export function byName(a: string, b: string): number {
  return (collator ??= new Intl.Collator("en", { numeric: true })).compare(a, b);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Three significant digits, without an exponent for large numbers. */
export function formatNumber(value: number): string {
  return Math.abs(value) >= 99.95 ? formatCount(value) : value.toPrecision(3);
}

/** Milliseconds wherever they read well, so that a column seldom mixes units. */
export function timeUnit(ms: number): { name: string; ms: number } {
  const size = Math.abs(ms);
  if (size >= 1000) return { name: "s", ms: 1000 };
  if (size >= 0.01 || size === 0) return { name: "ms", ms: 1 };
  return size >= 0.001 ? { name: "µs", ms: 1e-3 } : { name: "ns", ms: 1e-6 };
}

export function formatTime(ms: number | null | undefined): string {
  if (ms == null) return ABSENT;
  const unit = timeUnit(ms);
  return `${ms === 0 ? 0 : formatNumber(ms / unit.ms)} ${unit.name}`;
}

/** A step with no correct layer has no time. */
export function formatStep(ms: number): string {
  return formatTime(ms || null);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function sign(value: number): string {
  return value < 0 ? "−" : value > 0 ? "+" : "";
}

export function formatDelta(ms: number | null | undefined): string {
  return ms == null ? ABSENT : sign(ms) + formatTime(Math.abs(ms));
}

/** In the unit of the server's sentences, beside which it stands. */
export function formatCost(ms: number): string {
  return ms < 1 ? `+${formatNumber(ms * 1000)} µs` : formatDelta(ms);
}

export function shortCommit(commit: string): string {
  return /^[0-9a-f]{40,}$/.test(commit) ? commit.slice(0, 12) : commit;
}

export function formatPercent(share: number): string {
  const percent = Math.abs(share) * 100;
  return `${percent.toFixed(percent >= 9.95 ? 0 : 1)}%`;
}

/** "+12%" for a small change, "504×" for a large one. */
export function formatRatio(ratio: number): string {
  if (ratio >= 2) return `${ratio >= 99.95 ? formatCount(ratio) : ratio.toFixed(1)}×`;
  if (ratio > 0 && ratio <= 0.1) return `1/${formatCount(1 / ratio)}`;
  return Math.abs(ratio - 1) < 0.0005 ? "0.0%" : sign(ratio - 1) + formatPercent(ratio - 1);
}

export function formatError(error: Pick<NumericalError, "value"> | null | undefined): string {
  if (!error) return ABSENT;
  if (error.value === null) return "NaN or ∞";
  return error.value === 0 ? "0" : error.value.toExponential(1);
}

export function formatSolver(solver: Solver | null | undefined): string {
  if (!solver) return ABSENT;
  return solver.name && solver.name !== solver.id ? `${solver.id} ${solver.name}` : solver.id;
}

export function formatDay(date: string): string {
  return date.slice(0, 10);
}

export function formatMoment(date: string): string {
  return `${formatDay(date)} ${date.slice(11, 16)} UTC`;
}

export function formatAge(date: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(date)) / 60_000);
  if (minutes < -5 || minutes > 60 * 24 * 60) return formatDay(date);
  if (minutes < 2) return "just now";
  if (minutes < 120) return `${minutes} minutes ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} hours ago` : `${Math.floor(minutes / 1440)} days ago`;
}

/** An identifier of the API, such as out_of_memory, as words. */
export function words(identifier: string): string {
  return identifier.replaceAll("_", " ");
}

/** The address if it is safe as a link. */
export function webAddress(text: string | undefined): string | undefined {
  return text && /^https?:\/\//i.test(text) ? text : undefined;
}
