// The heat map's canvas.
import { words } from "../model/format";
import { bandOf, ratioLabels, stretches, type HeatRow, type Stretch } from "../model/heat";
import { isFault } from "../model/results";
import { themeReader } from "../theme";
import { solverStyles, type SolverStyles } from "./solvers";

export const ROW_HEIGHT = 20;

const DARK_BANDS = new Set<string>(["heat-slower-3", "heat-slower-4"]);

export function stylesOf(rows: HeatRow[]): SolverStyles {
  return solverStyles(rows.flatMap((row) => [...new Set(row.solver)]));
}

interface Look {
  colour: string;
  texts: string[]; // the first that fits is written
  ink: string;
}

function lookOf(row: HeatRow, stretch: Stretch, styles: SolverStyles | null): Look {
  const [status, ratio, solver] = [row.status[stretch.from], row.ratios[stretch.from], row.solver[stretch.from]];
  if (!status) return { colour: "surface", texts: stretch.from > 0 ? ["– not run", "–"] : [], ink: "warn" };
  if (isFault(status)) return { colour: "heat-fault", texts: [`✕ ${words(status)}`, "✕"], ink: "surface" };
  if (ratio == null) return { colour: "surface", texts: [`– ${words(status)}`, "–"], ink: "muted" };
  if (styles) return { colour: styles(solver).colour, texts: [solver ?? ""], ink: "on-series" };
  const { colour } = bandOf(ratio);
  return { colour, texts: ratioLabels(row, stretch), ink: DARK_BANDS.has(colour) ? "on-heat" : "text" };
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
  const laidOut = rows.flatMap((row, i) =>
    stretches(row, styles !== null).map((part) => ({ ...part, ...lookOf(row, part, styles), top: i * ROW_HEIGHT })),
  );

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
    const fitting = part.texts.find((text) => ctx.measureText(text).width <= room);
    ctx.fillStyle = colour(part.ink);
    ctx.fillText(fitting ?? "", left + 5, part.top + ROW_HEIGHT / 2);
  }
}
