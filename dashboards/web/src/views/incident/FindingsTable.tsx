import type { FindingDetail as Finding, Incident } from "../../api/types";
import { ABSENT, formatDelta, formatError, words } from "../../model/format";
import { placeOfFinding } from "../../model/place";
import { changeRank } from "../../model/results";
import { StateBadge } from "../../ui/badges";
import { Table, type Column } from "../../ui/Table";
import { Change, LayerLink, SolverChange, TimeOrStatus } from "../../ui/values";

const COLUMNS: Column<Finding>[] = [
  {
    name: "layer",
    label: "Layer",
    sortBy: (f) => f.layer,
    cell: (f) => <LayerLink of={f} where={placeOfFinding(f)} />,
  },
  { name: "before", label: "Before", numeric: true, cell: (f) => <TimeOrStatus reading={f.before} /> },
  { name: "after", label: "After", numeric: true, cell: (f) => <TimeOrStatus reading={f.after} /> },
  {
    name: "change",
    label: "Change",
    numeric: true,
    sortBy: (f) => changeRank(f.ratio, f.before, f.after),
    cell: (f) => <Change ratio={f.ratio} />,
  },
  {
    name: "cost",
    label: "Per step",
    numeric: true,
    wide: true,
    sortBy: (finding) => finding.cost_ms,
    cell: (finding) => (finding.cost_ms ? formatDelta(finding.cost_ms) : ABSENT),
  },
  {
    name: "solver",
    label: "Solver",
    wide: true,
    cell: ({ before, after }) => <SolverChange from={before?.solver} to={after?.solver} />,
  },
  {
    name: "error",
    label: "Error",
    numeric: true,
    wide: true,
    cell: ({ before, after }) =>
      before?.error || after?.error ? `${formatError(before?.error)} → ${formatError(after?.error)}` : ABSENT,
  },
];

const STATE: Column<Finding> = {
  name: "state",
  label: "Finding",
  cell: (finding) => (
    <span class="cluster">
      {words(finding.kind)} <StateBadge of={finding} />
    </span>
  ),
};

export function FindingsTable({ findings, incident }: { findings: Finding[]; incident: Incident }) {
  const alike = findings.every(
    (f) => f.kind === incident.kind && f.state === incident.state && f.confidence === incident.confidence,
  );
  return (
    <Table
      columns={alike ? COLUMNS : [...COLUMNS, STATE]}
      rows={findings}
      first={12}
      rowKey={(finding) => finding.id}
      // Before and after mean the best and the picked solver for these kinds, which the sentence makes plain.
      below={(f) => (f.kind === "slow_pick" || f.kind === "wrong_candidate" ? f.summary : f.detail)}
    />
  );
}
