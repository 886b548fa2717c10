import { useMemo, useState } from "preact/hooks";
import type { Finding, History } from "../../api/types";
import { dateRange, DAY, isoDate, seconds, type Range } from "../../charts/axes";
import { dated, type Dated, type Mark, type SeriesView } from "../../charts/series";
import { SeriesChart } from "../../charts/SeriesChart";
import { stylesOverTime } from "../../charts/solvers";
import { formatRatio, plural, words } from "../../model/format";
import { links, navigate, setQuery, useAddress, useParam } from "../../router";
import { ParamSwitch, type Option } from "../../ui/controls";
import { isInformation } from "../../ui/FindingLines";
import { Legend, Readout } from "./Legend";

interface Props {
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
      colour: isInformation(finding) ? "good" : ["open", "acknowledged"].includes(finding.state) ? "bad" : "muted",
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
      styles: stylesOverTime(points.map((p) => p.solver?.id)),
      dates: asked[0] < asked[1] ? asked : whole,
    };
    return {
      time: { ...shared, measure: "time", log: scale !== "linear", marks, overlays: others, context: true },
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

function OverlayChoice({ targets }: { targets: string[] }) {
  const chosen = useAddress().searchParams.getAll("overlay");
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

export function HistoryCharts(props: Props) {
  const { time, error } = useViews(props);
  const { points, dates } = time;
  const first = points.findIndex((point) => point.at >= dates[0]);
  const last = points.findLastIndex((point) => point.at <= dates[1]);
  const [wanted, setWanted] = useState(Infinity);
  const selected = Math.min(last, Math.max(first, wanted));
  const point = points[selected];
  const metrics = [...new Set(points.flatMap((known) => known.error?.metric ?? []))];

  function open() {
    if (point) navigate(links.run(point.run));
  }
  function press(event: KeyboardEvent) {
    if (event.target !== event.currentTarget || event.altKey) return;
    if (event.key === "Enter") open();
    const next = { ArrowLeft: selected - 1, ArrowRight: selected + 1, Home: first, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    setWanted(next);
  }

  const common = { selected, onPoint: setWanted, onZoom: zoomTo, onOpen: open };
  return (
    <>
      <div class="filters">
        <RangeSwitch points={points} />
        <ParamSwitch label="Scale" param="scale" options={SCALES} />
        <OverlayChoice targets={props.others} />
      </div>
      <div
        class="card history"
        role="group"
        aria-label="History; the arrow keys go through the runs"
        tabIndex={0}
        onKeyDown={press}
      >
        {point && <Readout point={point} style={time.styles(point.solver?.id)} />}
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
