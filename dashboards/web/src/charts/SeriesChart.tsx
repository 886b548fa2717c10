import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type uPlot from "uplot";
import { useObserved } from "../observable";
import { theme, themeReader } from "../theme";
import { dateLabel, errorLabel, linearRange, logRange, ticks, timeLabel, type Range } from "./axes";
import { paintSeries } from "./paint";
import { nearest, valueOf, visibleValues, within, type SeriesView } from "./series";
import { useWidth } from "./width";

/** Each index is one of the view's points. */
export interface Handlers {
  hover: (index: number | undefined) => void;
  select: (index: number) => void;
  open: (index: number) => void;
  zoom: (dates: Range | null) => void;
}

interface Props {
  view: SeriesView; // the chart is drawn again whenever this is another object
  height: number;
  label: string;
  selected?: number; // the point that the cursor line stands on
  on?: Handlers;
}

const MIN_SPAN = { time: 1.15, error: 10 };
const CLICK_RADIUS = 10;
const SHORTEST_DRAG = 12;
// Fixed, so that a date's place is known without asking uPlot. The right one holds half of the last date's label.
const [LEFT, RIGHT] = [58, 28];

function valueRange(view: SeriesView): Range {
  const values = visibleValues(view);
  return view.log ? logRange(values, MIN_SPAN[view.measure]) : linearRange(values);
}

function axes(view: SeriesView, height: number): uPlot.Axis[] {
  const colour = themeReader();
  const common = { stroke: colour("muted"), font: `11px ${colour("font")}`, ticks: { show: false } };
  const dates: uPlot.Axis = {
    ...common,
    grid: { show: false },
    border: { show: true, stroke: colour("line"), width: 1 },
    size: 26,
    space: 70,
    values: (_plot, splits, _axis, _space, step) => splits.map((time) => dateLabel(time, step)),
  };
  const measured = visibleValues(view).some((value) => value > 0);
  const values: uPlot.Axis = {
    ...common,
    grid: { stroke: colour("line"), width: 1 },
    size: LEFT,
    splits: () => (measured ? ticks(valueRange(view), view.log, Math.max(4, Math.floor(height / 45))) : []),
    filter: (_plot, splits) => splits,
    values: (_plot, splits) => splits.map(view.measure === "time" ? timeLabel : errorLabel),
  };
  return [dates, values];
}

function options(UPlot: typeof uPlot, view: SeriesView, width: number, height: number): uPlot.Options {
  return {
    width,
    height,
    padding: [6, RIGHT, 0, 0],
    legend: { show: false },
    tzDate: (time) => UPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
    cursor: { show: false }, // uPlot's own knows only the mouse
    scales: { x: { range: view.dates }, y: { range: valueRange(view), distr: view.log ? 3 : 1 } },
    axes: axes(view, height),
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [(plot) => paintSeries(plot, view)] },
  };
}

/** uPlot sets up time zones as it loads, which views without a chart need not wait for. It is in the same bundle. */
function useUPlot(): typeof uPlot | undefined {
  const [loaded, setLoaded] = useState<{ default: typeof uPlot }>();
  useLayoutEffect(() => void import("uplot").then(setLoaded), []);
  return loaded?.default;
}

/** A mouse and a finger do the same: a drag zooms and a tap selects. A click right on a point opens it. */
function Plot({ view, height, label, selected, on }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const width = useWidth(holder);
  const shownTheme = useObserved(theme);
  const UPlot = useUPlot();
  const start = useRef<number>();
  const [dragged, setDragged] = useState<Range>();

  useLayoutEffect(() => {
    if (!holder.current || width === 0 || !UPlot) return;
    const data: uPlot.AlignedData = [view.points.map((point) => point.at), view.points.map((point) => point.time_ms)];
    const made = new UPlot(options(UPlot, view, width, height), data, holder.current);
    plot.current = made;
    return () => made.destroy();
  }, [view, width, height, shownTheme, UPlot]);

  const [from, to] = view.dates;
  const perPixel = (to - from) / (width - LEFT - RIGHT);
  const xOf = (at: number) => LEFT + (at - from) / perPixel;
  const dateAt = (x: number) => from + (x - LEFT) * perPixel;
  const pointerX = (event: PointerEvent) =>
    Math.max(LEFT, Math.min(width - RIGHT, event.clientX - (holder.current?.getBoundingClientRect().left ?? 0)));

  function spanTo(x: number): Range | undefined {
    const began = start.current ?? x;
    return Math.abs(x - began) < SHORTEST_DRAG ? undefined : [Math.min(began, x), Math.max(began, x)];
  }
  function isOn(index: number, event: PointerEvent): boolean {
    const [point, chart] = [view.points[index], plot.current];
    const value = point && valueOf(point, view.measure);
    if (!point || !value || !chart) return false;
    const y = chart.over.getBoundingClientRect().top + chart.valToPos(value, "y");
    return Math.hypot(xOf(point.at) - pointerX(event), y - event.clientY) < CLICK_RADIUS;
  }
  function down(event: PointerEvent) {
    if (event.button !== 0) return;
    holder.current?.setPointerCapture(event.pointerId);
    start.current = pointerX(event);
  }
  function move(event: PointerEvent) {
    on?.hover(nearest(view, dateAt(pointerX(event))));
    setDragged(spanTo(pointerX(event)));
  }
  function end() {
    start.current = undefined;
    setDragged(undefined);
    on?.hover(undefined);
  }
  function up(event: PointerEvent) {
    if (start.current === undefined) return;
    const [span, index] = [spanTo(pointerX(event)), nearest(view, dateAt(pointerX(event)))];
    end();
    if (span) on?.zoom([dateAt(span[0]), dateAt(span[1])]);
    else if (index !== undefined)
      (event.pointerType === "mouse" && isOn(index, event) ? on?.open : on?.select)?.(index);
  }

  const pointing = on && {
    onPointerDown: down,
    onPointerMove: move,
    onPointerUp: up,
    onPointerCancel: end,
    onPointerLeave: end,
    onDblClick: () => on.zoom(null),
  };
  const cursor = view.points[selected ?? -1];
  return (
    <div class="chart" role="img" aria-label={label} style={{ height }} {...pointing} ref={holder}>
      {cursor && width > 0 && <i class="cursor" style={{ left: xOf(cursor.at) }} />}
      {dragged && <i class="dragged" style={{ left: dragged[0], width: dragged[1] - dragged[0] }} />}
    </div>
  );
}

export function SeriesChart(props: Props) {
  const { view, height, on } = props;
  const drawn = [view, ...(view.overlays ?? [])].some(({ points }) => within(points, view.dates).length > 0);
  if (drawn) return <Plot {...props} />;
  return (
    <p class="chart blank" style={{ height }} onDblClick={() => on?.zoom(null)}>
      No run falls between these dates.
    </p>
  );
}
