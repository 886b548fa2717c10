import { useMemo } from "preact/hooks";
import { useApi, usePages } from "../api/resource";
import type { ComparedLayer, Comparison, RunList, RunSummary } from "../api/types";
import { formatCount, formatDay, formatDelta, formatPercent, formatTime, plural } from "../model/format";
import { matcher } from "../model/problem";
import { links, setQuery, useAddress, useParam, withQuery } from "../router";
import { asOptions, DIRECTIONS, hasDirection, ParamSwitch, ParamText, Select, useTargets } from "../ui/controls";
import type { Option } from "../ui/controls";
import { EnvironmentChanges, environmentChanges } from "../ui/EnvironmentChanges";
import { PageHead, Stat } from "../ui/layout";
import { Loaded, LoadMore, Notice } from "../ui/states";
import { Table, type Column } from "../ui/Table";
import { Absent, Change, LayerLink, SolverChange, TimeOrStatus } from "../ui/values";

type Side = "base" | "head";

const SELECTORS = ["base", "head", "base_target", "head_target", "base_build", "head_build", "target", "suite"];

const SHOW: Option[] = [
  ["", "All"],
  ["solver", "Solver changed"],
  ["status", "Status changed"],
];

const solverChanged = ({ base, head }: ComparedLayer) =>
  !!base?.solver && !!head?.solver && base.solver.id !== head.solver.id;
const statusChanged = ({ base, head }: ComparedLayer) => base?.status !== head?.status;

function Share({ layer }: { layer: ComparedLayer }) {
  if (layer.share === null) return <Absent />;
  return (
    <span class="share">
      {formatPercent(layer.share)}
      <span>
        <i class={(layer.delta_ms ?? 0) > 0 ? "bad" : "good"} style={{ width: `${Math.abs(layer.share) * 100}%` }} />
      </span>
    </span>
  );
}

function columns({ base, head }: Comparison): Column<ComparedLayer>[] {
  const time = (side: Side, label: string): Column<ComparedLayer> => ({
    name: side,
    label,
    numeric: true,
    wide: side === "base",
    sortBy: (row) => row[side]?.time_ms,
    cell: (row) => <TimeOrStatus reading={row[side]} />,
  });
  return [
    {
      name: "layer",
      label: "Layer",
      sortBy: (row) => row.layer ?? row.problem,
      cell: (row) => <LayerLink target={(row.head ? head : base).target} of={row} />,
    },
    time("base", "Base"),
    time("head", "Head"),
    { name: "change", label: "Change", numeric: true, sortBy: (r) => r.ratio, cell: (r) => <Change ratio={r.ratio} /> },
    {
      name: "delta",
      label: "Per step",
      numeric: true,
      wide: true,
      sortBy: (row) => row.delta_ms,
      cell: (row) => formatDelta(row.delta_ms),
    },
    {
      name: "share",
      label: "Share",
      numeric: true,
      sortBy: (row) => row.share && Math.abs(row.share),
      cell: (row) => <Share layer={row} />,
    },
    {
      name: "solver",
      label: "Solver",
      wide: true,
      cell: (row) => <SolverChange from={row.base?.solver} to={row.head?.solver} />,
    },
  ];
}

function Layers({ comparison }: { comparison: Comparison }) {
  const [q, direction, show] = [useParam("q"), useParam("direction"), useParam("show")];
  const shownColumns = useMemo(() => columns(comparison), [comparison]);
  const rows = useMemo(() => {
    const matches = matcher(q);
    const changed = show === "solver" ? solverChanged : show === "status" ? statusChanged : () => true;
    const solvers = ({ base, head }: ComparedLayer) => [base, head].flatMap((r) => [r?.solver?.id, r?.solver?.name]);
    return comparison.layers.filter(
      (row) => changed(row) && hasDirection(row.problem, direction) && matches(row.layer, row.problem, ...solvers(row)),
    );
  }, [comparison, q, direction, show]);
  return (
    <>
      <div class="filters">
        <ParamText label="Filter" param="q" hint="Layer, problem or solver" />
        <ParamSwitch label="Direction" param="direction" options={DIRECTIONS} />
        <ParamSwitch label="Show" param="show" options={SHOW} />
      </div>
      <Table columns={shownColumns} rows={rows} rowKey={(row) => row.problem} />
    </>
  );
}

function Totals({ comparison }: { comparison: Comparison }) {
  const { base, head, base_ms, head_ms, layers, next } = comparison;
  const changes = environmentChanges(base.environment, head.environment);
  const count = (test: (layer: ComparedLayer) => boolean) => formatCount(layers.filter(test).length);
  const among = `of ${next === null ? "" : "the first "}${plural(layers.length, "layer")}`;
  return (
    <>
      <dl class="card stats">
        <Stat label="Base" note={<a href={links.run(base.id)}>build {base.build.label}</a>}>
          {formatTime(base_ms)}
        </Stat>
        <Stat label="Head" note={<a href={links.run(head.id)}>build {head.build.label}</a>}>
          {formatTime(head_ms)}
        </Stat>
        <Stat
          label="Change"
          note={base_ms > 0 ? `${formatDelta(head_ms - base_ms)} per step` : "no layer is ok in both"}
        >
          <Change ratio={base_ms > 0 ? head_ms / base_ms : null} />
        </Stat>
        <Stat label="Solver changed" note={among}>
          {count(solverChanged)}
        </Stat>
        <Stat label="Status changed" note={among}>
          {count(statusChanged)}
        </Stat>
      </dl>
      {changes.length > 0 && (
        <details>
          <summary>{plural(changes.length, "difference")} in the environment</summary>
          <EnvironmentChanges changes={changes} labels={["Base", "Head"]} />
        </details>
      )}
    </>
  );
}

function runOption(run: RunSummary): Option {
  const branch = run.branch === "main" ? "" : ` · ${run.branch}`;
  return [
    run.id,
    `${run.build.label} · ${formatDay(run.build.date)} · ${run.suite}${branch}${run.partial ? " (partial)" : ""}`,
  ];
}

/** Sets one side by run or by target. The other side is pinned to the run that it shows. */
function SidePicker({ side, shown }: { side: Side; shown?: Comparison }) {
  const other = side === "base" ? "head" : "base";
  const targets = useTargets().data?.targets ?? [];
  const asked = useParam(`${side}_target`);
  const run = shown?.[side];
  const target = run?.target ?? asked;
  const listed = useApi<RunList>(target ? withQuery("/runs", { target, limit: 200 }) : null).data?.runs ?? [];
  const runs = !run || listed.some(({ id }) => id === run.id) ? listed : [run, ...listed];

  function choose(id: string | null, name: string | null) {
    const suite = shown?.[other].suite;
    const shared = targets.some((known) => known.name === name && suite && known.suites.includes(suite));
    const pinned = shown && { ...Object.fromEntries(SELECTORS.map((key) => [key, null])), [other]: shown[other].id };
    setQuery({ ...pinned, [side]: id, [`${side}_target`]: name, suite: shared ? suite : null });
  }

  const label = side === "base" ? "Base" : "Head";
  const names = asOptions(targets.map(({ name }) => name));
  return (
    <div class="filters">
      <Select label={`${label} target`} value={target} options={names} onChange={(name) => choose(null, name)} />
      <Select
        label={`${label} run`}
        value={run?.id ?? ""}
        options={runs.map(runOption)}
        onChange={(id) => choose(id, null)}
      />
    </div>
  );
}

export function CompareView() {
  const { searchParams } = useAddress();
  const query = Object.fromEntries(SELECTORS.map((name) => [name, searchParams.get(name)]));
  const chosen = query["head"] ?? query["head_target"] ?? query["target"];
  const comparison = usePages<Comparison>(chosen ? withQuery("/compare", query) : null, "layers");
  const shown = comparison.data;
  const swap = shown && (
    <a class="button" href={links.compare(shown.head.id, shown.base.id)}>
      ⇄ Swap
    </a>
  );
  return (
    <>
      <PageHead title="Compare" actions={swap} />
      <div class="halves">
        <SidePicker side="base" shown={shown} />
        <SidePicker side="head" shown={shown} />
      </div>
      {chosen ? (
        <Loaded from={comparison}>
          {(data) => (
            <>
              <Totals comparison={data} />
              <Layers comparison={data} />
            </>
          )}
        </Loaded>
      ) : (
        <Notice title="Choose a head target">
          <p>Its newest run is set against the one before. Then choose any run, of any target, for either side.</p>
        </Notice>
      )}
      <LoadMore from={comparison} />
    </>
  );
}
