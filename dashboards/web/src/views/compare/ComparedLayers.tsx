import { useMemo } from "preact/hooks";
import type { ComparedLayer, Comparison } from "../../api/types";
import { formatDelta, formatPercent, NOTABLE_CHANGE, plural } from "../../model/format";
import { placeOfRun } from "../../model/place";
import { changeRank, faultsFirst, kernelRemark } from "../../model/results";
import { setQuery, useParam } from "../../router";
import { ParamSwitch, type Option } from "../../ui/controls";
import { LayerFilters, useLayerFilter } from "../../ui/LayerFilters";
import { InlineError } from "../../ui/states";
import { Table, type Column } from "../../ui/Table";
import { Absent, Change, LayerLink, SolverChange, TimeOrStatus } from "../../ui/values";
import type { Side } from "./selection";

const SHOW: Option[] = [
  ["", "All"],
  ["slower", "Slower"],
  ["solver", "New solver"],
  ["status", "New status"],
  ["out", "Left out"],
];

export const solverChanged = ({ change }: ComparedLayer) => change === "solver_changed";
export const statusChanged = ({ base, head }: ComparedLayer) => !!base && !!head && base.status !== head.status;
const leftOut = ({ ratio }: ComparedLayer) => ratio === null;
const slower = ({ ratio }: ComparedLayer) => (ratio ?? 1) >= 1 + NOTABLE_CHANGE;

const TESTS = new Map(Object.entries({ slower, solver: solverChanged, status: statusChanged, out: leftOut }));

function Share({ layer, largest }: { layer: ComparedLayer; largest: number }) {
  if (layer.share === null) return <Absent />;
  return (
    <span class="share">
      {formatPercent(layer.share)}
      <span>
        <i
          class={(layer.delta_ms ?? 0) > 0 ? "bad" : "good"}
          style={{ width: `${(Math.abs(layer.share) / largest) * 100}%` }}
        />
      </span>
    </span>
  );
}

function columns({ base, head, layers, suites }: Comparison): Column<ComparedLayer>[] {
  const largest = layers.reduce((most, { share }) => Math.max(most, Math.abs(share ?? 0)), Number.MIN_VALUE);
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
      cell: (row) => (
        <LayerLink
          of={row}
          where={placeOfRun(row.head ? head : base)}
          note={suites.length > 1 ? row.suite : undefined}
        />
      ),
    },
    time("base", "Base"),
    time("head", "Head"),
    {
      name: "change",
      label: "Change",
      numeric: true,
      sortBy: (r) => changeRank(r.ratio, r.base, r.head),
      cell: (r) => <Change ratio={r.ratio} />,
    },
    {
      name: "delta",
      label: "Per step",
      numeric: true,
      wide: true,
      sortBy: (row) => changeRank(row.delta_ms, row.base, row.head),
      cell: (row) => formatDelta(row.delta_ms),
    },
    {
      name: "share",
      label: "Share",
      numeric: true,
      sortBy: (row) => row.share && Math.abs(row.share),
      cell: (row) => <Share layer={row} largest={largest} />,
    },
    {
      name: "solver",
      label: "Solver",
      wide: true,
      cell: (row) => <SolverChange from={row.base?.solver} to={row.head?.solver} />,
    },
  ];
}

export function ComparedLayers({ comparison }: { comparison: Comparison }) {
  const show = useParam("show");
  const steady = comparison.steady?.length ?? 0;
  const { passes, loading, error } = useLayerFilter(comparison.layers);
  const shownColumns = useMemo(() => columns(comparison), [comparison]);
  const rows = useMemo(() => {
    const changed = TESTS.get(show) ?? (() => true);
    const many = comparison.suites.length > 1;
    const solvers = ({ base, head }: ComparedLayer) => [base, head].flatMap((r) => [r?.solver?.id, r?.solver?.name]);
    return faultsFirst(comparison.layers, ({ head }) => head?.status).filter(
      (row) => changed(row) && passes(row, () => [...solvers(row), many ? row.suite : undefined]),
    );
  }, [comparison, passes, show]);
  return (
    <>
      <LayerFilters>
        <ParamSwitch label="Show" param="show" options={SHOW} />
      </LayerFilters>
      <InlineError error={error} />
      <Table
        columns={shownColumns}
        rows={rows}
        rowKey={(row) => `${row.suite}\n${row.problem}`}
        below={kernelRemark}
        problem={(row) => row.problem}
        busy={loading}
      />
      {steady > 0 && (
        <button class="more" onClick={() => setQuery({ all: 1 }, "replace")}>
          Add {plural(steady, "layer")} with smaller changes of time alone
        </button>
      )}
    </>
  );
}
