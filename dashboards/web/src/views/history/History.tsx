import { useState } from "preact/hooks";
import { asError, request, send } from "../../api/client";
import { useApi, useLoaded, usePages } from "../../api/resource";
import { branchesOf, useBranch, useTargets } from "../../api/targets";
import type { FindingList, History, SearchAnswer } from "../../api/types";
import { describe, title } from "../../model/problem";
import { links, useAddress, useParam, withQuery } from "../../router";
import { BranchFilter } from "../../ui/controls";
import { CopyButton } from "../../ui/copy";
import { FindingLines } from "../../ui/FindingLines";
import { PageHead, Section } from "../../ui/layout";
import { InlineError, Loaded, LoadMore, NotFound } from "../../ui/states";
import { HistoryCharts } from "./HistoryCharts";

const MOST_POINTS = 5000;

function historyPath(target: string, branch: string, problem: string): string {
  return withQuery("/history", { target, branch, problem, inherited: "true" });
}

// A plain link could not carry the token.
function CsvButton({ path, name }: { path: string; name: string }) {
  const [error, setError] = useState<Error>();
  async function download() {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await (await send(withQuery(path, { format: "csv" }))).blob());
    link.download = `${name}.csv`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    setError(undefined);
  }
  return (
    <>
      <button onClick={() => void download().catch((thrown: unknown) => setError(asError(thrown)))}>
        Download CSV
      </button>
      <InlineError error={error} />
    </>
  );
}

/** A target that lacks the branch is overlaid with its default one. */
function useOverlays(problem: string, branch: string) {
  const known = useTargets().data?.targets;
  const has = (target: string) => known?.some((one) => one.name === target && branchesOf(one).includes(branch));
  const paths = useAddress()
    .searchParams.getAll("overlay")
    .map((target) => ({ target, path: historyPath(target, has(target) ? branch : "", problem) }));
  return useLoaded(JSON.stringify(paths), async (signal) => {
    const errors: Error[] = [];
    const load = ({ target, path }: (typeof paths)[number]) =>
      request<History>(withQuery(path, { last: MOST_POINTS }), { signal })
        .then((history) => {
          if (history.points.length === 0) throw new Error("It has no result for this problem.");
          return [{ target, ...history }];
        })
        .catch((thrown: unknown) => {
          errors.push(new Error(`${target} is not overlaid. ${asError(thrown).message}`));
          return [];
        });
    return { histories: (await Promise.all(paths.map(load))).flat(), errors };
  });
}

function SeriesHistory({ target, problem }: { target: string; problem: string }) {
  const [asked, branch] = [useParam("branch"), useBranch(target).name];
  const path = historyPath(target, asked, problem);
  const history = useApi<History>(withQuery(path, { last: MOST_POINTS, baseline: "true", facts: "true" }));
  const findings = usePages<FindingList>(
    branch ? withQuery("/findings", { target, branch, problem }) : null,
    "findings",
  );
  const search = useApi<SearchAnswer>(withQuery("/search", { problem }));
  const overlays = useOverlays(problem, asked);
  const zoom = { since: useParam("from"), until: useParam("to") };
  const series = search.data?.series ?? [];
  const named = { problem, layer: series.find((known) => known.target === target)?.layer };
  const others = series.map((known) => known.target).filter((name) => name !== target);
  return (
    <>
      <PageHead
        title={title(named)}
        above={
          <span class="dotted">
            <a href={links.night(asked, target)}>{target}</a>
            <span>{describe(named).details}</span>
          </span>
        }
        actions={
          <>
            <BranchFilter target={target} />
            <CopyButton text={() => problem} label="Copy key" />
            <CsvButton path={withQuery(path, zoom)} name={`${target}-${problem}`} />
          </>
        }
      >
        <code class="muted">{problem}</code>
      </PageHead>
      <Loaded from={history}>
        {(data) =>
          data.points.length === 0 ? (
            <NotFound detail={`${target} has no result for this problem on ${branch ?? "main"}.`} />
          ) : (
            <HistoryCharts
              problem={problem}
              history={data}
              findings={findings.data?.findings}
              overlays={overlays.data?.histories}
              others={others}
            />
          )
        }
      </Loaded>
      {history.data && <InlineError error={findings.error ?? search.error} />}
      {overlays.data?.errors.map((error) => <InlineError key={error.message} error={error} />)}
      {history.data?.points.length === MOST_POINTS && <p class="muted">These are the newest {MOST_POINTS} runs.</p>}
      {!!findings.data?.findings.length && (
        <Section title="Findings">
          <FindingLines findings={findings.data.findings} />
          <LoadMore from={findings} />
        </Section>
      )}
    </>
  );
}

export function HistoryView() {
  const [target, problem] = [useParam("target"), useParam("problem")];
  if (!target || !problem)
    return <NotFound detail="A history needs a target and a problem. Search for a layer above." />;
  return <SeriesHistory key={`${target}\n${problem}`} target={target} problem={problem} />;
}
