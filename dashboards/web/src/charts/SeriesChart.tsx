import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { useObserved } from "../observable";
import { theme, themeReader } from "../theme";
import { dateLabel, errorLabel, linearRange, logRange, ticks, timeLabel, type Range } from "./axes";
import { paintSeries } from "./paint";
import { valueOf, visibleValues, type SeriesView } from "./series";
import { useWidth } from "./width";

interface Handlers {
  onPoint?: (index: number) => void;
  onZoom?: (dates: Range | null) => void;
  onOpen?: () => void; // a click on the point that `onPoint` named last
}

interface Props extends Handlers {
  view: SeriesView; // the chart is drawn again whenever this is another object
  height: number;
  label: string;
  selected?: number; // the point that the cursor line stands on
}

const MIN_SPAN = { time: 1.15, error: 10 };
const CLICK_RADIUS = 10;

function axes(view: SeriesView, range: Range, height: number): uPlot.Axis[] {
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
  const values: uPlot.Axis = {
    ...common,
    grid: { stroke: colour("line"), width: 1 },
    size: 58,
    splits: () => ticks(range, view.log, Math.max(4, Math.floor(height / 45))),
    filter: (_plot, splits) => splits,
    values: (_plot, splits) => splits.map(view.measure === "time" ? timeLabel : errorLabel),
  };
  return [dates, values];
}

function options(view: SeriesView, width: number, height: number, handlers: () => Handlers): uPlot.Options {
  const values = visibleValues(view);
  const range = view.log ? logRange(values, MIN_SPAN[view.measure]) : linearRange(values);
  const zoom = (plot: uPlot) => {
    const { left, width: dragged } = plot.select;
    if (dragged > 5) handlers().onZoom?.([plot.posToVal(left, "x"), plot.posToVal(left + dragged, "x")]);
  };
  const point = ({ cursor }: uPlot) => {
    if (cursor.idx != null) handlers().onPoint?.(cursor.idx);
  };
  const openOnClick = (plot: uPlot) =>
    plot.over.addEventListener("click", () => {
      const { idx, left = 0, top = 0 } = plot.cursor;
      const near = view.points[idx ?? -1];
      const value = near && valueOf(near, view.measure);
      if (!near || !value) return;
      const distance = Math.hypot(plot.valToPos(near.at, "x") - left, plot.valToPos(value, "y") - top);
      if (distance < CLICK_RADIUS) handlers().onOpen?.();
    });
  return {
    width,
    height,
    padding: [6, 14, 0, 0],
    legend: { show: false },
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
    cursor: { show: !!handlers().onPoint, y: false, points: { show: false }, drag: { setScale: false } },
    scales: { x: { range: view.dates }, y: { range, distr: view.log ? 3 : 1 } },
    axes: axes(view, range, height),
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [(plot) => paintSeries(plot, view)], setSelect: [zoom], setCursor: [point], ready: [openOnClick] },
  };
}

export function SeriesChart({ view, height, label, selected, ...handlers }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const latest = useRef(handlers);
  latest.current = handlers;
  const width = useWidth(holder);
  const shownTheme = useObserved(theme);

  useLayoutEffect(() => {
    if (!holder.current || width === 0) return;
    const data: uPlot.AlignedData = [view.points.map((point) => point.at), view.points.map((point) => point.time_ms)];
    const made = new uPlot(
      options(view, width, height, () => latest.current),
      data,
      holder.current,
    );
    plot.current = made;
    return () => made.destroy();
  }, [view, width, height, shownTheme]);

  const selectedAt = selected === undefined ? undefined : view.points[selected]?.at;
  useLayoutEffect(() => {
    const chart = plot.current;
    // The chart under the mouse has its own cursor, and a drag to keep.
    if (!chart || selectedAt === undefined || chart.cursor.idx === selected) return;
    chart.setCursor({ left: chart.valToPos(selectedAt, "x"), top: 0 }, false);
  }, [selected, selectedAt]);

  return (
    <div
      ref={holder}
      class="chart"
      role="img"
      aria-label={label}
      style={{ height }}
      onDblClick={() => handlers.onZoom?.(null)}
    />
  );
}
