import type { RunSummary } from "../api/types";
import { formatMoment, formatStep, plural, shortCommit } from "../model/format";
import { notOkCount } from "../model/results";
import { links } from "../router";
import { RunBadges, StatusCounts } from "./badges";
import { Table, type Column } from "./Table";

const COLUMNS: Column<RunSummary>[] = [
  {
    name: "build",
    label: "Build",
    cell: (run) => (
      <div class="layer">
        <a href={links.run(run.id)}>{run.build.label}</a>
        <small>
          {formatMoment(run.build.date)}
          {run.build.commit && ` · ${shortCommit(run.build.commit)}`}
        </small>
      </div>
    ),
  },
  {
    name: "target",
    label: "Target and suite",
    cell: (run) => (
      <div class="layer">
        {run.target}
        <small>{run.suite}</small>
      </div>
    ),
  },
  { name: "verdict", label: "Verdict", cell: (run) => <RunBadges run={run} /> },
  { name: "results", label: "Results", wide: true, cell: (run) => <StatusCounts run={run} /> },
  {
    name: "total",
    label: "Total time",
    numeric: true,
    wide: true,
    cell: (run) => (
      <div class="layer">
        {formatStep(run.total_ms)}
        {notOkCount(run) > 0 && <small>without {plural(notOkCount(run), "layer")}</small>}
      </div>
    ),
  },
];

export function RunsTable({ runs }: { runs: RunSummary[] }) {
  return <Table columns={COLUMNS} rows={runs} rowKey={(run) => run.id} />;
}
