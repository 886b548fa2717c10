// The heat map's numbers and its canvas.
import type { HeatmapRow } from "../api/types";
import { formatRatio, NOTABLE_CHANGE } from "../model/format";
import { isFault, median } from "../model/results";
import { themeReader } from "../theme";
import { solverStyles, type SolverStyles } from "./solvers";

export const ROW_HEIGHT = 20;

const REFERENCE_NIGHTS = 5;

/** Each band of time over reference: its lower end, colour and name. */
export const BANDS = [
  { from: 0, colour: "heat-faster-2", name: "over 33% faster" },
  { from: 1 / 1.5, colour: "heat-faster-1", name: "5–33% faster" },
  { from: 1 - NOTABLE_CHANGE, colour: "heat-same", name: "within 5%" },
  { from: 1 + NOTABLE_CHANGE, colour: "heat-slower-1", name: "5–25% slower" },
  { from: 1.25, colour: "heat-slower-2", name: "25–100% slower" },
  { from: 2, colour: "heat-slower-3", name: "2–10×" },
  { from: 10, colour: "heat-slower-4", name: "over 10×" },
] as const;

const DARK_BANDS = new Set<string>(["heat-slower-3", "heat-slower-4"]);

export interface HeatRow extends HeatmapRow {
  ratios: (number | null)[]; // time over the row's reference, where the result is ok
}

/** The reference is the median of the row's first nights, and of no more than its first half. */
export function withRatios(row: HeatmapRow): HeatRow {
  const times = row.time_ms.map((ms, night) => (row.status[night] === "ok" ? ms : null));
  const known = times.filter((ms) => ms !== null);
  const reference = median(known.slice(0, Math.min(REFERENCE_NIGHTS, Math.ceil(known.length / 2))));
  return { ...row, ratios: times.map((ms) => (ms === null || !reference ? null : ms / reference)) };
}

/** How much a row deserves the top: a fault, then a slowdown, a speedup, a change of solver. 0 if it is steady. */
export function interest(row: HeatRow): number {
  const [status, ratio] = [row.status.at(-1), row.ratios.at(-1) ?? 1];
  if (status && isFault(status)) return Number.MAX_VALUE;
  if (ratio >= 1 + NOTABLE_CHANGE) return 1 + ratio;
  if (ratio < 1 - NOTABLE_CHANGE) return 2 - ratio;
  const first = row.solver.find((id) => id !== null);
  return row.solver.some((id) => id !== null && id !== first) ? 1 : 0;
}

export function bandOf(ratio: number): (typeof BANDS)[number] {
  return BANDS.findLast((band) => ratio >= band.from) ?? BANDS[0];
}

export function stylesOf(rows: HeatRow[]): SolverStyles {
  return solverStyles(rows.flatMap((row) => [...new Set(row.solver)]));
}

interface Cell {
  colour: string;
  text: string; // written once for a stretch of equal cells
  ink: string;
}

function cellOf(row: HeatRow, night: number, styles: SolverStyles | null): Cell {
  const [status, ratio, solver] = [row.status[night], row.ratios[night], row.solver[night]];
  if (!status) return { colour: "surface", text: "", ink: "muted" };
  if (isFault(status)) return { colour: "heat-fault", text: `✕ ${status}`, ink: "surface" };
  if (ratio == null) return { colour: "surface", text: "– skipped", ink: "muted" };
  if (styles) return { colour: styles(solver).colour, text: solver ?? "", ink: "on-series" };
  const { colour } = bandOf(ratio);
  const text = colour === "heat-same" ? "" : `${ratio > 1 ? "▲" : "▼"} ${formatRatio(ratio)}`;
  return { colour, text, ink: DARK_BANDS.has(colour) ? "on-heat" : "text" };
}

interface Stretch extends Cell {
  from: number;
  to: number;
  newSolver: boolean;
}

function stretches(row: HeatRow, styles: SolverStyles | null): Stretch[] {
  const all: Stretch[] = [];
  let lastSolver: string | null = null;
  row.solver.forEach((solver, night) => {
    const cell = cellOf(row, night, styles);
    const newSolver = solver !== null && lastSolver !== null && solver !== lastSolver;
    lastSolver = solver ?? lastSolver;
    const open = all.at(-1);
    const continues = open?.colour === cell.colour && !newSolver && row.status[night] === row.status[night - 1];
    if (continues) open.to = night + 1;
    else all.push({ ...cell, from: night, to: night + 1, newSolver });
  });
  return all;
}

/** Colours by solver where `styles` is given, and otherwise by time. */
export function paintHeat(canvas: HTMLCanvasElement, width: number, rows: HeatRow[], styles: SolverStyles | null) {
  const ctx = canvas.getContext("2d");
  const nights = rows[0]?.status.length ?? 0;
  if (!ctx) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = rows.length * ROW_HEIGHT * devicePixelRatio;
  ctx.scale(devicePixelRatio, devicePixelRatio);
  const colour = themeReader();
  const x = (night: number) => Math.round((night * width) / nights);
  const fill = (name: string, left: number, top: number, w: number, h: number) => {
    ctx.fillStyle = colour(name);
    ctx.fillRect(left, top, w, h);
  };
  const laidOut = rows.flatMap((row, i) => stretches(row, styles).map((part) => ({ ...part, top: i * ROW_HEIGHT })));

  for (const part of laidOut) {
    fill(part.colour, x(part.from), part.top, Math.max(1, x(part.to) - x(part.from)), ROW_HEIGHT - 1);
  }
  if (width / nights >= 8) {
    ctx.globalAlpha = 0.35;
    for (let night = 1; night < nights; night++) fill("surface", x(night) - 1, 0, 1, rows.length * ROW_HEIGHT);
    ctx.globalAlpha = 1;
  }
  ctx.font = `600 10.5px ${colour("font")}`;
  ctx.textBaseline = "middle";
  for (const part of laidOut) {
    const [left, room] = [x(part.from), x(part.to) - x(part.from) - 5];
    if (part.newSolver) fill("text", left - 1, part.top, room > 0 ? 3 : 1, ROW_HEIGHT - 1);
    if (room < 8) continue;
    const fitting = [part.text, styles ? "" : part.text.slice(0, 1)].find((t) => ctx.measureText(t).width <= room);
    ctx.fillStyle = colour(part.ink);
    ctx.fillText(fitting ?? "", left + 5, part.top + ROW_HEIGHT / 2);
  }
}
