import type { FindingDetail as Finding, Incident } from "../../api/types";
import { outputsOf } from "../../model/extras";
import { ABSENT, formatDelta, formatError, plural, words } from "../../model/format";
import { placeOfFinding } from "../../model/place";
import { changeRank } from "../../model/results";
import { StateBadge } from "../../ui/badges";
import { Outputs } from "../../ui/Outputs";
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

function remark(finding: Finding, first: boolean) {
  // Before and after mean the best and the picked solver for these kinds, which the sentence makes plain.
  const text = finding.kind === "slow_pick" || finding.kind === "wrong_candidate" ? finding.summary : finding.detail;
  const outputs = outputsOf(finding);
  if (outputs.length === 0) return text;
  const wrong = outputs.filter(({ status }) => status === "wrong").length;
  return (
    <>
      {text}
      <details class="details" open={first}>
        <summary>
          {plural(outputs.length, "output")}, {wrong || "none"} wrong
        </summary>
        <Outputs outputs={outputs} />
      </details>
    </>
  );
}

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
      below={(finding) => remark(finding, finding === findings[0])}
    />
  );
}
