import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { usePages } from "../../api/resource";
import { useTarget, useTargets } from "../../api/targets";
import type { Heatmap, TargetList } from "../../api/types";
import { formatMoment, plural } from "../../model/format";
import { BANDS, interest, withRatios } from "../../model/heat";
import { links, setQuery, useParam, withQuery } from "../../router";
import { asOptions, BranchFilter, ParamSelect, ParamSwitch, ParamText, Select, type Option } from "../../ui/controls";
import { PageHead } from "../../ui/layout";
import { Loaded, LoadMore, NoRuns } from "../../ui/states";
import { RetireButton } from "../../ui/suite";
import { HeatGrid } from "./HeatGrid";

// The order by change needs every row, so pages are fetched until they hold about this many cells.
const [CELLS_PER_PAGE, PAGES] = [30_000, 10];

const NIGHTS: Option[] = [["", "30"], ...asOptions(["90", "365", "1000"])];
const COLOURS: Option[] = [
  ["", "Time"],
  ["solver", "Solver"],
];
const ORDERS: Option[] = [
  ["", "Change"],
  ["model", "Model"],
];

function Legend({ bySolver }: { bySolver: boolean }) {
  const swatch = (colour: string) => <i class="swatch" style={{ background: `var(--${colour})` }} />;
  return (
    <ul class="legend">
      <li>{bySolver ? "Each stretch starts with its solver's id." : "Time against that night's baseline:"}</li>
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

function Grid({ target, map, more }: { target: string; map: Heatmap; more: ComponentChildren }) {
  const bySolver = useParam("colour") === "solver";
  const branch = useParam("branch");
  const byChange = useParam("order") !== "model";
  const rows = useMemo(() => {
    const all = map.rows.map(withRatios);
    const ranked = all.map((row) => ({ row, rank: byChange ? interest(row) : 0 }));
    return ranked.sort((a, b) => b.rank - a.rank).map(({ row }) => row);
  }, [map, byChange]);
  if (map.runs.length === 0) return <p class="card muted">This suite has no complete run on this branch.</p>;
  if (rows.length === 0) return <p class="card muted">No layer matches these filters.</p>;
  return (
    <>
      <Legend bySolver={bySolver} />
      {map.next !== null && (
        <p class="cluster muted">
          This covers the suite's first {plural(rows.length, "layer")}. {more}
        </p>
      )}
      <HeatGrid where={{ target, branch }} runs={map.runs} rows={rows} bySolver={bySolver} />
    </>
  );
}

function SuiteHeatmap({ targets }: Pick<TargetList, "targets">) {
  const target = useParam("target", targets[0]?.name);
  const suites = useTarget(target)?.suites ?? [];
  const branch = useParam("branch");
  const suite = useParam("suite", suites[0]);
  const last = useParam("last");
  const limit = Math.ceil(CELLS_PER_PAGE / (Number(last) || 30));
  const until = useParam("until");
  const query = {
    target,
    branch,
    suite,
    last,
    limit,
    until,
    q: useParam("q"),
    baseline: "true",
    missing: "true",
    facts: "true",
  };
  const map = usePages<Heatmap>(withQuery("/heatmap", query), "rows", PAGES);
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
            <RetireButton target={target} suite={suite} branch={branch} />
          </>
        }
      />
      <div class="filters">
        <Select
          label="Target"
          value={target}
          options={asOptions(names)}
          onChange={(next) => setQuery({ target: next, branch: null, suite: null, at: null, date: null })}
        />
        <BranchFilter target={target} />
        <Select
          label="Suite"
          value={suite}
          options={asOptions(suites)}
          onChange={(s) => setQuery({ target, suite: s, at: null })}
        />
        <ParamSelect label="Nights" param="last" options={NIGHTS} />
        <ParamSwitch label="Colour by" param="colour" options={COLOURS} />
        <ParamSwitch label="Order by" param="order" options={ORDERS} />
        <ParamText label="Filter" param="q" hint="conv1 wgrad, 1×1, 64→256" />
      </div>
      {until && (
        <p class="cluster muted">
          These nights end at {formatMoment(until)}.{" "}
          <button onClick={() => setQuery({ until: null })}>Show the newest</button>
        </p>
      )}
      <Loaded from={map}>{(data) => <Grid target={target} map={data} more={<LoadMore from={map} />} />}</Loaded>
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
