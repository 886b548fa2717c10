import { useMemo, useState } from "preact/hooks";
import type { Finding, History } from "../../api/types";
import { dateRange, DAY, isoDate, seconds, type Range } from "../../charts/axes";
import { dated, type Dated, type Mark, type SeriesView } from "../../charts/series";
import { SeriesChart, type Handlers } from "../../charts/SeriesChart";
import { stylesOverTime } from "../../charts/solvers";
import { isInformation, isUnresolved } from "../../model/findings";
import { formatRatio, NOTABLE_CHANGE, plural, words } from "../../model/format";
import { nightIn } from "../../model/place";
import { links, setQuery, useAddress, useParam, usePlace } from "../../router";
import { ParamSwitch, type Option } from "../../ui/controls";
import { Legend, OverlayReadout, Readout } from "./Legend";

interface Props {
  problem: string;
  history: History;
  findings?: Finding[];
  overlays?: (History & { target: string })[];
  others: string[]; // the other targets that ran this problem
}

const DASHES = [[2, 2], [8, 3], [8, 3, 2, 3], []] as const;

const SCALES: Option[] = [
  ["", "Log"],
  ["linear", "Linear"],
];

function marksOf(findings: Finding[]): Mark[] {
  // A solver change shows in the colours already.
  const marks = findings
    .filter((finding) => finding.kind !== "solver_change")
    .map((finding) => ({
      at: seconds(finding.first_bad_date),
      label: `${words(finding.kind)} ${finding.ratio === null ? "" : formatRatio(finding.ratio)}`.trim(),
      colour: isInformation(finding) ? "good" : isUnresolved(finding) ? "bad" : "muted",
    }));
  return marks.sort((a, b) => a.at - b.at);
}

function zoomTo(dates: Range | null): void {
  setQuery({ from: dates && isoDate(dates[0]), to: dates && isoDate(Math.max(dates[1], dates[0] + 1)) });
}

function useViews({ history, findings, overlays }: Props): { time: SeriesView; error: SeriesView } {
  const [from, to, scale] = [useParam("from"), useParam("to"), useParam("scale")];
  return useMemo(() => {
    const points = dated(history.points);
    const others = (overlays ?? []).map((other, i) => ({
      target: other.target,
      points: dated(other.points),
      dash: DASHES[i % DASHES.length] ?? [],
    }));
    const whole = dateRange([...points, ...others.flatMap((other) => other.points)].map((point) => point.at));
    const asked: Range = [seconds(from) || whole[0], seconds(to) || whole[1]];
    const marks = marksOf(findings ?? []);
    const shared = {
      points,
      overlays: others,
      styles: stylesOverTime(points.map((p) => p.solver?.id)),
      dates: asked[0] < asked[1] ? asked : whole,
    };
    return {
      time: { ...shared, measure: "time", log: scale !== "linear", marks, context: true },
      error: { ...shared, measure: "error", log: true, marks: marks.map((mark) => ({ ...mark, label: "" })) },
    };
  }, [history, findings, overlays, from, to, scale]);
}

function RangeSwitch({ points }: { points: Dated[] }) {
  const [from, to] = [useParam("from"), useParam("to")];
  const [first, last] = [points[0]?.at ?? 0, points.at(-1)?.at ?? 0];
  const choices = [7, 30, 90, 365].filter((days) => last - days * DAY > first);
  return (
    <div class="field" role="group" aria-label="Range">
      <span>Range</span>
      <div class="switch">
        {choices.map((days) => (
          <button
            key={days}
            aria-pressed={!to && from === isoDate(last - days * DAY)}
            onClick={() => setQuery({ from: isoDate(last - days * DAY), to: null })}
          >
            {days} days
          </button>
        ))}
        <button aria-pressed={!from && !to} onClick={() => zoomTo(null)}>
          All
        </button>
      </div>
    </div>
  );
}

function OverlayChoice({ others }: { others: string[] }) {
  const chosen = useAddress().searchParams.getAll("overlay");
  const targets = [...new Set([...others, ...chosen])];
  const toggle = (name: string) => (chosen.includes(name) ? chosen.filter((t) => t !== name) : [...chosen, name]);
  if (targets.length === 0) return null;
  return (
    <div class="field" role="group" aria-label="Overlay">
      <span>Overlay</span>
      <div class="cluster">
        {targets.map((name) => (
          <button key={name} aria-pressed={chosen.includes(name)} onClick={() => setQuery({ overlay: toggle(name) })}>
            {name}
          </button>
        ))}
      </div>
    </div>
  );
}

const PAGE_POINTS = 10;

function indexAfter(key: string, index: number, points: Dated[]): number | undefined {
  const changed = (point: Dated, i: number) => i > 0 && differs(points[i - 1] ?? point, point);
  const found = (at: number) => (at < 0 ? index : at);
  if (key === "n") return found(points.findIndex((point, i) => i > index && changed(point, i)));
  if (key === "p") return found(points.findLastIndex((point, i) => i < index && changed(point, i)));
  const steps: Record<string, number> = {
    arrowleft: -1,
    arrowright: 1,
    pageup: -PAGE_POINTS,
    pagedown: PAGE_POINTS,
    home: -Infinity,
    end: Infinity,
  };
  return steps[key] && index + steps[key];
}

function differs(a: Dated, b: Dated): boolean {
  const moved = Math.abs((b.time_ms ?? 1) / (a.time_ms ?? 1) - 1) >= NOTABLE_CHANGE;
  return moved || a.status !== b.status || a.solver?.id !== b.solver?.id;
}

export function HistoryCharts(props: Props) {
  const { time, error } = useViews(props);
  const { points, dates } = time;
  const first = points.findIndex((point) => point.at >= dates[0]);
  const last = points.findLastIndex((point) => point.at <= dates[1]);
  const visible = (index: number) => (first < 0 || first > last ? -1 : Math.min(last, Math.max(first, index)));
  const place = usePlace();
  const kept = nightIn(points, place.get("at"), place.get("date"));
  const [hovered, setHovered] = useState<number>();
  const selected = visible(hovered ?? (kept < 0 ? Infinity : kept));
  const point = points[selected];
  const everyPoint = [time, ...(time.overlays ?? [])].flatMap((series) => series.points);
  const metrics = [...new Set(everyPoint.flatMap((known) => known.error?.metric ?? []))];

  const on: Handlers = {
    hover: setHovered,
    zoom: zoomTo,
    select: (index) => place.move({ at: points[index]?.run ?? "" }),
    open: (index) =>
      points[index] && place.leave({ at: points[index].run }, links.result(points[index].run, props.problem)),
  };
  function press(event: KeyboardEvent) {
    if (event.target !== event.currentTarget || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") on.open(selected);
    const next = indexAfter(event.key.toLowerCase(), selected, points);
    if (next === undefined) return;
    event.preventDefault();
    setHovered(undefined);
    on.select(visible(next));
  }

  const common = { selected, on };
  return (
    <>
      <div class="filters">
        <RangeSwitch points={points} />
        <ParamSwitch label="Scale" param="scale" options={SCALES} />
        <OverlayChoice others={props.others} />
      </div>
      <div
        class="card history"
        role="group"
        aria-label="History; the arrow keys go through the runs, and N and P to a change"
        tabIndex={0}
        onKeyDown={press}
      >
        {point && <Readout problem={props.problem} point={point} style={time.styles(point.solver?.id)} />}
        {point && <OverlayReadout point={point} overlays={time.overlays ?? []} />}
        <h2>
          Time <span class="muted wide">Drag to zoom; click a point to open its run.</span>
        </h2>
        <SeriesChart view={time} height={320} label={`Time over ${plural(points.length, "run")}`} {...common} />
        {metrics.length > 0 && (
          <>
            <h2>
              Error <span class="muted">{metrics.join(", ")}</span>
            </h2>
            <SeriesChart view={error} height={140} label="Error over the same runs" {...common} />
          </>
        )}
        <Legend view={time} />
      </div>
    </>
  );
}
