import { useMemo } from "preact/hooks";
import { usePages } from "../api/resource";
import type { Heatmap, TargetList } from "../api/types";
import { BANDS, latestChange, withRatios } from "../charts/heat";
import { HeatGrid } from "../charts/HeatGrid";
import { links, setQuery, useParam, withQuery } from "../router";
import { asOptions, ParamSelect, ParamSwitch, ParamText, Select, useTargets, type Option } from "../ui/controls";
import { PageHead } from "../ui/layout";
import { Loaded, LoadMore, NoRuns } from "../ui/states";
import { RetireButton } from "../ui/suite";

const NIGHTS: Option[] = [["", "30"], ...asOptions(["90", "365", "1000"])];
const COLOURS: Option[] = [
  ["", "Time"],
  ["solver", "Solver"],
];
const ORDERS: Option[] = [
  ["", "Model"],
  ["change", "Change"],
];

function Legend({ bySolver }: { bySolver: boolean }) {
  const swatch = (colour: string) => <i class="swatch" style={{ background: `var(--${colour})` }} />;
  return (
    <ul class="legend">
      <li>{bySolver ? "Each stretch starts with its solver's id." : "Time against the row's first nights:"}</li>
      {!bySolver &&
        BANDS.map((band) => (
          <li key={band.name}>
            {swatch(band.colour)} {band.name}
          </li>
        ))}
      <li>{swatch("heat-fault")} wrong or failed</li>
      <li>
        <i class="swatch bar" /> solver changed
      </li>
    </ul>
  );
}

function Grid({ target, map }: { target: string; map: Heatmap }) {
  const bySolver = useParam("colour") === "solver";
  const byChange = useParam("order") === "change";
  const rows = useMemo(() => {
    const all = map.rows.map(withRatios);
    return byChange ? all.sort((a, b) => latestChange(b) - latestChange(a)) : all;
  }, [map, byChange]);
  if (rows.length === 0) return <p class="card muted">No layer on main matches these filters.</p>;
  return (
    <>
      <Legend bySolver={bySolver} />
      <HeatGrid target={target} runs={map.runs} rows={rows} bySolver={bySolver} />
      {map.next !== null && <p class="muted">These are the suite's first {rows.length} matching layers.</p>}
    </>
  );
}

function SuiteHeatmap({ targets }: Pick<TargetList, "targets">) {
  const target = useParam("target", targets[0]?.name);
  const suites = targets.find(({ name }) => name === target)?.suites ?? [];
  const suite = useParam("suite", suites[0]);
  const query = { target, suite, last: useParam("last"), q: useParam("q"), until: useParam("until") };
  const map = usePages<Heatmap>(withQuery("/heatmap", query), "rows");
  const names = targets.map(({ name }) => name);
  return (
    <>
      <PageHead
        title="Heat map"
        actions={
          <>
            <a class="button" href={links.runs(target, suite)}>
              Runs
            </a>
            <RetireButton target={target} suite={suite} />
          </>
        }
      />
      <div class="filters">
        <Select
          label="Target"
          value={target}
          options={asOptions(names)}
          onChange={(next) => setQuery({ target: next, suite: null })}
        />
        <Select
          label="Suite"
          value={suite}
          options={asOptions(suites)}
          onChange={(s) => setQuery({ target, suite: s })}
        />
        <ParamSelect label="Nights" param="last" options={NIGHTS} />
        <ParamSwitch label="Colour by" param="colour" options={COLOURS} />
        <ParamSwitch label="Order by" param="order" options={ORDERS} />
        <ParamText label="Filter" param="q" hint="Layer or problem" />
      </div>
      <Loaded from={map}>{(data) => <Grid target={target} map={data} />}</Loaded>
      <LoadMore from={map} />
    </>
  );
}

export function HeatmapView() {
  return (
    <Loaded from={useTargets()}>
      {({ targets }) => (targets.length > 0 ? <SuiteHeatmap targets={targets} /> : <NoRuns />)}
    </Loaded>
  );
}
