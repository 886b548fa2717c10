import { usePages } from "../api/resource";
import { useTargets } from "../api/targets";
import type { RunList } from "../api/types";
import { setQuery, useAddress, withQuery } from "../router";
import { asOptions, ParamSelect, ParamText, TargetFilter } from "../ui/controls";
import { PageHead } from "../ui/layout";
import { RunsTable } from "../ui/RunsTable";
import { Loaded, LoadMore, NoRuns } from "../ui/states";

const FILTERS = ["target", "suite", "branch", "build_part", "branch_part", "commit", "verdict"];

export function RunsView() {
  const { searchParams } = useAddress();
  const query = Object.fromEntries(FILTERS.map((name) => [name, searchParams.get(name)?.trim()]));
  const list = usePages<RunList>(withQuery("/runs", query), "runs");
  const targets = useTargets().data?.targets ?? [];
  const suites = targets.flatMap((target) =>
    !query["target"] || target.name === query["target"] ? target.suites : [],
  );
  if (list.data?.runs.length === 0 && !Object.values(query).some(Boolean) && !list.loading) return <NoRuns />;
  return (
    <>
      <PageHead title="Runs" />
      <div class="filters">
        <TargetFilter />
        <ParamSelect label="Suite" param="suite" options={[["", "All suites"], ...asOptions([...new Set(suites)])]} />
        <ParamSelect
          label="Verdict"
          param="verdict"
          options={[["", "Any"], ...asOptions(["fail", "suspect", "pass"])]}
        />
        <ParamText label="Build" param="build_part" hint="Part of a label" />
        <ParamText label="Commit" param="commit" hint="Its beginning" />
        {query["branch"] ? (
          <button aria-pressed onClick={() => setQuery({ branch: null })}>
            Only branch {query["branch"]} ✕
          </button>
        ) : (
          <ParamText label="Branch" param="branch_part" hint="Part of a name" />
        )}
      </div>
      <Loaded from={list}>{({ runs }) => <RunsTable runs={runs} />}</Loaded>
      {query["verdict"] && list.more && <p class="muted">Older runs are yet to be searched.</p>}
      <LoadMore from={list} />
    </>
  );
}
