import { useState } from "preact/hooks";
import { asError, request, send } from "../../api/client";
import { useApi, useLoaded } from "../../api/resource";
import type { FindingList, History, SearchAnswer } from "../../api/types";
import { describe, title } from "../../model/problem";
import { useAddress, useParam, withQuery } from "../../router";
import { CopyButton } from "../../ui/copy";
import { FindingLines } from "../../ui/FindingLines";
import { PageHead, Section } from "../../ui/layout";
import { InlineError, Loaded, NotFound } from "../../ui/states";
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
  return useLoaded(JSON.stringify([problem, targets]), (signal) =>
    Promise.all(
      targets.map(async (target) => ({
        target,
        ...(await request<History>(historyPath(target, problem), { signal })),
      })),
    ),
  );
}

function SeriesHistory({ target, problem }: { target: string; problem: string }) {
  const history = useApi<History>(withQuery(historyPath(target, problem), { baseline: "true" }));
  const findings = useApi<FindingList>(withQuery("/findings", { target, problem }));
  const search = useApi<SearchAnswer>(withQuery("/search", { problem }));
  const overlays = useOverlays(problem);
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
            <CsvButton path={withQuery("/history", { target, problem })} name={`${target}-${problem}`} />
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
            <HistoryCharts history={data} findings={findings.data?.findings} overlays={overlays.data} others={others} />
          )
        }
      </Loaded>
      {history.data && <InlineError error={findings.error ?? overlays.error ?? search.error} />}
      {history.data?.points.length === MOST_POINTS && <p class="muted">These are the newest {MOST_POINTS} runs.</p>}
      {!!findings.data?.findings.length && (
        <Section title="Findings">
          <FindingLines findings={findings.data.findings} />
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
