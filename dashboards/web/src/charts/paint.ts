// Draws a series inside uPlot's axes. uPlot's own lines have one colour and one set of dates each.
import type uPlot from "uplot";
import { isFault } from "../model/results";
import { themeReader } from "../theme";
import { joinable, valueOf, versionChanges, within, type Dated, type Measure, type SeriesView } from "./series";

const CROSS = "M-1-1L1 1M1-1L-1 1";
const RINGED_CROSS = "M-1.3 0a1.3 1.3 0 1 0 2.6 0a1.3 1.3 0 1 0-2.6 0M-.9-.9L.9 .9M.9-.9L-.9 .9"; // of an overlay

type Pair = [Dated, Dated];

function neighbours(points: Dated[], measure: Measure): Pair[] {
  return points.flatMap((point, i): Pair[] => {
    const before = points[i - 1];
    return before && joinable(before, point, measure) ? [[before, point]] : [];
  });
}

/** All lengths are CSS pixels, from the top left of the plotting area. */
class Painter {
  private readonly ctx: CanvasRenderingContext2D;
  private readonly colour = themeReader();
  private readonly width: number;
  private readonly height: number;
  private readonly visible: Dated[];
  private readonly labels: (() => void)[] = []; // written last, so that no line crosses them

  constructor(
    private readonly plot: uPlot,
    private readonly view: SeriesView,
  ) {
    this.ctx = plot.ctx;
    this.width = plot.bbox.width / devicePixelRatio;
    this.height = plot.bbox.height / devicePixelRatio;
    this.visible = within(view.points, view.dates);
  }

  paint(): void {
    const { ctx, plot, view } = this;
    ctx.save();
    ctx.translate(plot.bbox.left, plot.bbox.top);
    ctx.scale(devicePixelRatio, devicePixelRatio);
    ctx.beginPath();
    ctx.rect(0, 0, this.width, this.height);
    ctx.clip();
    ctx.font = `11px ${this.colour("font")}`;
    ctx.textBaseline = "middle";
    ctx.textAlign = "left";
    if (view.measure === "time") this.spread();
    if (view.context) {
      this.versions();
      this.baseline();
    }
    this.marks();
    this.overlays();
    this.lines();
    this.points();
    for (const write of this.labels) write();
    ctx.restore();
  }

  private x(at: number): number {
    return this.plot.valToPos(at, "x");
  }

  // What the axis cannot hold goes to its edge: no value or NaN to the top, and zero to the bottom.
  private y(value: number | null): number {
    if (value === null || value === Infinity) return 7;
    return value <= 0 ? this.height - 5 : this.plot.valToPos(value, "y");
  }

  private place(point: Dated): [number, number] {
    return [this.x(point.at), this.y(valueOf(point, this.view.measure))];
  }

  private stroke(corners: [number, number][], colour: string, width = 1, dash: readonly number[] = []): void {
    const { ctx } = this;
    ctx.beginPath();
    for (const [x, y] of corners) ctx.lineTo(x, y);
    ctx.strokeStyle = this.colour(colour);
    ctx.lineWidth = width;
    ctx.setLineDash(dash);
    ctx.stroke();
  }

  private upright(x: number, top: number, colour: string, dash: number[]): void {
    const from: [number, number] = [x, top];
    this.stroke([from, [x, this.height]], colour, 1, dash);
  }

  /** Writes beside `x`, on the left if the right has no room, and returns where the text ends. */
  private label(text: string, x: number, y: number, colour: string): number {
    const { ctx } = this;
    const width = ctx.measureText(text).width;
    const left = x + width + 6 > this.width ? x - width - 6 : x + 6;
    this.labels.push(() => {
      ctx.fillStyle = this.colour("surface");
      ctx.fillRect(left - 2, y - 7, width + 4, 14);
      ctx.fillStyle = this.colour(colour);
      ctx.fillText(text, left, y);
    });
    return left + width;
  }

  private spread(): void {
    const { ctx, view } = this;
    const width = Math.min(9, Math.max(1, this.width / this.visible.length - 1));
    ctx.globalAlpha = 0.25;
    for (const point of this.visible) {
      if (point.min_ms === null || point.max_ms === null) continue;
      const top = this.y(point.max_ms);
      ctx.fillStyle = this.colour(view.styles(point.solver?.id).colour);
      ctx.fillRect(this.x(point.at) - width / 2, top, width, this.y(point.min_ms) - top);
    }
    ctx.globalAlpha = 1;
  }

  private versions(): void {
    const changes = within(versionChanges(this.view.points), this.view.dates);
    const crowded = changes.length > this.width / 70;
    let free = -Infinity;
    for (const point of changes) {
      const x = this.x(point.at);
      this.upright(x, crowded ? this.height - 5 : 0, "muted", crowded ? [] : [1, 3]);
      if (!crowded && x > free) free = this.label(point.version?.slice(0, 24) ?? "", x, this.height - 9, "muted");
    }
  }

  /** What each run was judged against, as steps. */
  private baseline(): void {
    const corners: [number, number][] = [];
    for (const { at, baseline_ms: ms } of this.view.points) {
      if (ms === undefined) continue;
      const held = corners.at(-1);
      if (held) corners.push([this.x(at), held[1]]);
      corners.push([this.x(at), this.y(ms)]);
    }
    this.stroke(corners, "muted", 1, [6, 4]);
  }

  private isDrawn(point: Dated): boolean {
    const { measure } = this.view;
    return valueOf(point, measure) !== null || (measure === "time" && point.status !== "ok");
  }

  private dot([x, y]: [number, number]): void {
    this.ctx.fillStyle = this.colour("text");
    this.ctx.fillRect(x - 2, y - 2, 4, 4);
  }

  /** A cross for a fault, and a dash for a skip. */
  private sign(point: Dated, cross: string): void {
    const { ctx } = this;
    const faulty = isFault(point.status);
    ctx.save();
    ctx.translate(...this.place(point));
    ctx.scale(4, 4);
    ctx.setLineDash([]);
    ctx.lineWidth = 0.4;
    ctx.strokeStyle = this.colour(faulty ? "bad" : "muted");
    ctx.stroke(new Path2D(faulty ? cross : "M-1 0H1"));
    ctx.restore();
  }

  private overlays(): void {
    for (const { points, dash, target } of this.view.overlays ?? []) {
      const { measure, dates } = this.view;
      // The line breaks at every night that is not correct.
      const correct = (point: Dated | undefined) => point?.status === "ok" && Number.isFinite(valueOf(point, measure));
      const pieces: [number, number][][] = [];
      points.forEach((point, i) => {
        const before = points[i - 1];
        if (!correct(point)) return;
        if (!before || !correct(before) || !joinable(before, point, measure)) pieces.push([]);
        pieces.at(-1)?.push(this.place(point));
      });
      for (const piece of pieces) {
        this.stroke(piece, "text", 1.25, dash);
        for (const end of [piece[0], piece.at(-1)]) if (end) this.dot(end);
      }
      const visible = within(points, dates).filter((point) => this.isDrawn(point));
      for (const point of visible) if (point.status !== "ok") this.sign(point, RINGED_CROSS);
      const last = visible.at(-1);
      if (!last) continue;
      const [x, y] = this.place(last);
      this.label(target, x, y < 24 ? y + 14 : y - 12, "text");
    }
  }

  private lines(): void {
    const { points, measure, styles } = this.view;
    for (const [a, b] of neighbours(points, measure)) {
      const steady = a.solver?.id === b.solver?.id && a.status === b.status;
      const corners = [this.place(a), this.place(b)];
      if (steady) this.stroke(corners, styles(b.solver?.id).colour, 1.75);
      else this.stroke(corners, "faint");
    }
  }

  private points(): void {
    const { ctx, view } = this;
    const radius = Math.min(3.5, Math.max(1.2, this.width / this.visible.length / 2.5));
    for (const point of this.visible.filter((other) => this.isDrawn(other))) {
      if (point.status !== "ok") {
        this.sign(point, CROSS);
        continue;
      }
      const style = view.styles(point.solver?.id);
      ctx.save();
      ctx.translate(...this.place(point));
      ctx.scale(radius, radius);
      ctx.fillStyle = this.colour(style.colour);
      ctx.fill(new Path2D(style.shape));
      ctx.restore();
    }
  }

  private marks(): void {
    let free = -Infinity;
    for (const mark of this.view.marks) {
      const x = this.x(mark.at);
      if (x < 0 || x > this.width) continue;
      this.upright(x, 0, mark.colour, [4, 3]);
      if (mark.label && x > free) free = this.label(mark.label, x + 3, 9, mark.colour);
    }
  }
}

export function paintSeries(plot: uPlot, view: SeriesView): void {
  new Painter(plot, view).paint();
}
