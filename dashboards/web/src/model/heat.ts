// The heat map's numbers.
import type { HeatmapRow } from "../api/types";
import { formatRatio, NOTABLE_CHANGE } from "./format";
import { isFault } from "./results";

/** Each band of time over baseline: its lower end, colour and name. */
export const BANDS = [
  { from: 0, colour: "heat-faster-2", name: "over 33% faster" },
  { from: 1 / 1.5, colour: "heat-faster-1", name: "5–33% faster" },
  { from: 1 - NOTABLE_CHANGE, colour: "heat-same", name: "within 5%" },
  { from: 1 + NOTABLE_CHANGE, colour: "heat-slower-1", name: "5–25% slower" },
  { from: 1.25, colour: "heat-slower-2", name: "25–100% slower" },
  { from: 2, colour: "heat-slower-3", name: "2–10×" },
  { from: 10, colour: "heat-slower-4", name: "over 10×" },
] as const;

export function bandOf(ratio: number): (typeof BANDS)[number] {
  return BANDS.findLast((band) => ratio >= band.from) ?? BANDS[0];
}

export interface HeatRow extends HeatmapRow {
  ratios: (number | null)[]; // time over baseline, where the result is ok; 1 where it is the first
}

export function withRatios(row: HeatmapRow): HeatRow {
  const ratio = (ms: number | null, night: number) =>
    ms !== null && row.status[night] === "ok" ? ms / (row.baseline_ms?.[night] ?? ms) : null;
  return { ...row, ratios: row.time_ms.map(ratio) };
}

/** How much a row deserves the top, from 0 if it is steady. What is bad now comes before what was. */
export function interest(row: HeatRow): number {
  const [status, ratio] = [row.status.at(-1), row.ratios.at(-1)];
  const known = row.ratios.filter((other) => other !== null);
  const [worst, best] = [Math.max(1, ...known), Math.min(1, ...known)];
  if (status && isFault(status)) return status === "wrong" ? 8 : 7;
  if (ratio == null && known.length > 0) return 6; // it ran, and is now missing or skipped
  if (ratio && ratio >= 1 + NOTABLE_CHANGE) return 6 - 1 / ratio;
  if (row.status.some((other) => other && isFault(other))) return 4;
  if (worst >= 1 + NOTABLE_CHANGE) return 4 - 1 / worst;
  if (best < 1 - NOTABLE_CHANGE) return 3 - best;
  return new Set(row.solver.filter((id) => id !== null)).size > 1 ? 1 : 0;
}

/** Nights that look alike: one status, one solver and, by time, one level. */
export interface Stretch {
  from: number;
  to: number; // one past the last
  newSolver: boolean;
}

const STEP = 1.15; // between two nights, this much starts a stretch even within a band

function isStep(a: number | null | undefined, b: number | null | undefined): boolean {
  return !!a && !!b && (bandOf(a) !== bandOf(b) || Math.max(a / b, b / a) > STEP);
}

export function stretches(row: HeatRow, bySolver: boolean): Stretch[] {
  const all: Stretch[] = [];
  let lastSolver: string | null = null;
  row.solver.forEach((solver, night) => {
    const newSolver = solver !== null && lastSolver !== null && solver !== lastSolver;
    lastSolver = solver ?? lastSolver;
    const stepped = bySolver ? solver !== row.solver[night - 1] : isStep(row.ratios[night - 1], row.ratios[night]);
    const open = all.at(-1);
    if (open && !newSolver && !stepped && row.status[night] === row.status[night - 1]) open.to = night + 1;
    else all.push({ from: night, to: night + 1, newSolver });
  });
  return all;
}

/** What may be written on a stretch of correct results, the fullest first. One that crept gives both its ends. */
export function ratioLabels(row: HeatRow, { from, to }: Stretch): string[] {
  const [first, last] = [row.ratios[from] ?? 1, row.ratios[to - 1] ?? 1];
  if (bandOf(last).colour === "heat-same") return [];
  const sign = last > 1 ? "▲" : "▼";
  const crept = isStep(first, last) ? [`${sign} ${formatRatio(first)} to ${formatRatio(last)}`] : [];
  return [...crept, `${sign} ${formatRatio(last)}`, sign];
}

export type Place = [row: number, night: number];

/** The next cell in reading order, or with `way` -1 the one before, that differs from the night before it. */
export function nextChange(rows: HeatRow[], [row, night]: Place, way: 1 | -1, bySolver: boolean): Place | undefined {
  for (let at = row, other = rows[at]; other; other = rows[(at += way)]) {
    const starts = stretches(other, bySolver).map(({ from }) => from);
    const ahead = starts.filter((start) => start > 0 && (at !== row || (start - night) * way > 0));
    const found = ahead.at(way > 0 ? 0 : -1);
    if (found !== undefined) return [at, found];
  }
  return undefined;
}
