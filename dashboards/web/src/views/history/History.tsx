import { useState } from "preact/hooks";
import { asError, request, send } from "../../api/client";
import { useApi, useLoaded, usePages } from "../../api/resource";
import type { FindingList, History, SearchAnswer } from "../../api/types";
import { describe, title } from "../../model/problem";
import { useAddress, useParam, withQuery } from "../../router";
import { CopyButton } from "../../ui/copy";
import { FindingLines } from "../../ui/FindingLines";
import { PageHead, Section } from "../../ui/layout";
import { InlineError, Loaded, LoadMore, NotFound } from "../../ui/states";
import { HistoryCharts } from "./HistoryCharts";

const MOST_POINTS = 5000;

function historyPath(target: string, problem: string): string {
  return withQuery("/history", { target, problem, last: MOST_POINTS });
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

function useOverlays(problem: string) {
  const targets = useAddress().searchParams.getAll("overlay");
  return useLoaded(JSON.stringify([problem, targets]), async (signal) => {
    const errors: Error[] = [];
    const load = (target: string) =>
      request<History>(historyPath(target, problem), { signal })
        .then((history) => {
          if (history.points.length === 0) throw new Error("It has no result for this problem on main.");
          return [{ target, ...history }];
        })
        .catch((thrown: unknown) => {
          errors.push(new Error(`${target} is not overlaid. ${asError(thrown).message}`));
          return [];
        });
    return { histories: (await Promise.all(targets.map(load))).flat(), errors };
  });
}

function SeriesHistory({ target, problem }: { target: string; problem: string }) {
  const history = useApi<History>(withQuery(historyPath(target, problem), { baseline: "true", facts: "true" }));
  const findings = usePages<FindingList>(withQuery("/findings", { target, problem }), "findings");
  const search = useApi<SearchAnswer>(withQuery("/search", { problem }));
  const overlays = useOverlays(problem);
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
            <a href={withQuery("/", { target })}>{target}</a>
            <span>{describe(named).details}</span>
          </span>
        }
        actions={
          <>
            <CopyButton text={() => problem} label="Copy key" />
            <CsvButton path={withQuery("/history", { target, problem, ...zoom })} name={`${target}-${problem}`} />
          </>
        }
      >
        <code class="muted">{problem}</code>
      </PageHead>
      <Loaded from={history}>
        {(data) =>
          data.points.length === 0 ? (
            <NotFound detail={`${target} has no result for this problem on main.`} />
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
