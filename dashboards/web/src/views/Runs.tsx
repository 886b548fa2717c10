import { usePages } from "../api/resource";
import type { RunList, RunSummary } from "../api/types";
import { formatMoment, formatTime } from "../model/format";
import { links, useParam, withQuery } from "../router";
import { RunBadges, StatusCounts } from "../ui/badges";
import { asOptions, ParamSelect, ParamText, TargetFilter, useTargets } from "../ui/controls";
import { PageHead } from "../ui/layout";
import { Loaded, LoadMore, NoRuns } from "../ui/states";
import { Table, type Column } from "../ui/Table";

const COLUMNS: Column<RunSummary>[] = [
  {
    name: "build",
    label: "Build",
    cell: (run) => (
      <div class="layer">
        <a href={links.run(run.id)}>{run.build.label}</a>
        <small>{formatMoment(run.build.date)}</small>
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
  { name: "total", label: "Total time", numeric: true, wide: true, cell: (run) => formatTime(run.total_ms) },
];

export function RunsView() {
  const query = { target: useParam("target"), suite: useParam("suite"), branch: useParam("branch") };
  const list = usePages<RunList>(withQuery("/runs", query), "runs");
  const targets = useTargets().data?.targets ?? [];
  const suites = targets.flatMap((target) => (!query.target || target.name === query.target ? target.suites : []));
  if (list.data?.runs.length === 0 && !Object.values(query).some(Boolean) && !list.loading) return <NoRuns />;
  return (
    <>
      <PageHead title="Runs" />
      <div class="filters">
        <TargetFilter />
        <ParamSelect label="Suite" param="suite" options={[["", "All suites"], ...asOptions([...new Set(suites)])]} />
        <ParamText label="Branch" param="branch" hint="Any branch" />
      </div>
      <Loaded from={list}>{({ runs }) => <Table columns={COLUMNS} rows={runs} rowKey={(run) => run.id} />}</Loaded>
      <LoadMore from={list} />
    </>
  );
}
