import { hasStatus } from "../../api/client";
import { usePatch } from "../../api/resource";
import type { Comparison, Run } from "../../api/types";
import { formatCount, formatMoment, formatStep, plural, shortCommit } from "../../model/format";
import { heatmapUntil } from "../../model/place";
import { leftOutOf, notOkCount, resultCount } from "../../model/results";
import { absentShards } from "../../model/shards";
import { links, setQuery, useParam, withQuery } from "../../router";
import { useMayTriage } from "../../session";
import { RunBadges, StatusCounts } from "../../ui/badges";
import { BaselineCover, BaselineLink } from "../../ui/Baseline";
import { Fact, PageHead, Section, Stat } from "../../ui/layout";
import { InlineError, Loaded } from "../../ui/states";
import { Change } from "../../ui/values";
import { useComparison, useRunPage, type RunPage } from "./load";
import { ResultsTable } from "./ResultsTable";
import { RunFindings } from "./RunFindings";
import { Shards } from "./Shards";

function ExcludeButton({ run }: { run: Run }) {
  const { patch, busy, error } = usePatch();
  if (!useMayTriage(run.target)) return null;
  return (
    <>
      <button
        disabled={busy}
        title="An excluded run is left out of every history and finding. It can be restored."
        onClick={() => void patch(`/runs/${encodeURIComponent(run.id)}`, { excluded: !run.excluded })}
      >
        {run.excluded ? "Restore run" : "Exclude run"}
      </button>
      <InlineError error={error} />
    </>
  );
}

function Head({ run, merged, previous }: RunPage & { previous?: Comparison }) {
  const above = (
    <>
      <RunBadges run={run} incomplete={merged && run.partial} />
      <span class="dotted">
        <a href={links.builds(run.target, run.branch)}>{run.target}</a>
        <a href={links.runs(run.target, run.suite)}>{run.suite}</a>
        <span>{formatMoment(run.build.date)}</span>
        {run.build.commit && <code title={run.build.commit}>{shortCommit(run.build.commit)}</code>}
      </span>
    </>
  );
  const actions = (
    <>
      <a class="button" href={links.build(run.target, run.build.label, { branch: run.branch, date: run.build.date })}>
        Whole build
      </a>
      {previous && (
        <a class="button" href={links.compare(previous.base.id, run.id)}>
          Compare
        </a>
      )}
      <a class="button" href={heatmapUntil(run)}>
        Heat map
      </a>
      {!merged && <ExcludeButton run={run} />}
    </>
  );
  return <PageHead title={`Build ${run.build.label}`} above={above} actions={actions} />;
}

function Totals({ run, shards, merged, previous }: RunPage & { previous?: Comparison }) {
  const leftOut = previous?.next === null && leftOutOf({ ...previous, suites: [] });
  const against = previous && (
    <>
      <a href={links.model(previous.base.id)}>against {previous.base.build.label}</a>
      {run.shard && !run.excluded && absentShards(shards).length === 0 && ", over all shards"}
      {leftOut && <span class="caveat">; left out: {leftOut}</span>}
    </>
  );
  const notOk = notOkCount(run);
  return (
    <dl class="card stats">
      <Stat
        label="Total time"
        note={
          <>
            {run.partial || run.shard ? "of these layers" : "per training step"}
            {notOk > 0 && <span class="caveat">, without {plural(notOk, "layer")} not ok</span>}
          </>
        }
      >
        {formatStep(run.total_ms)}
      </Stat>
      <Stat label="Change" note={against}>
        <Change ratio={previous?.base_ms ? previous.head_ms / previous.base_ms : null} />
      </Stat>
      {!run.tracked && (
        <Stat label="Baseline" note={<BaselineCover run={run} />}>
          <BaselineLink run={run} />
        </Stat>
      )}
      <Stat label="Results" note={<StatusCounts run={run} />}>
        {formatCount(resultCount(run))}
      </Stat>
      {run.pick && (
        <Stat label="Picked over best" note={`geometric mean of ${plural(run.pick.problems, "layer")}`}>
          {run.pick.ratio.toFixed(3)}
        </Stat>
      )}
      {run.pick && run.pick.wrong_candidates > 0 && (
        <Stat
          label="Wrong candidates"
          note={
            <a href={withQuery(merged ? links.model(run.id) : links.run(run.id), { status: "wrong_candidate" })}>
              Show them
            </a>
          }
        >
          <span class="change bad">{formatCount(run.pick.wrong_candidates)}</span>
        </Stat>
      )}
    </dl>
  );
}

function Environment({ run }: { run: Run }) {
  return (
    <details>
      <summary>Environment</summary>
      <dl class="card facts">
        {[["run", run.id], ["received", formatMoment(run.received)], ...Object.entries(run.environment)].map(
          ([name = "", value], i) => (
            <Fact key={i} label={name}>
              <code>{value}</code>
            </Fact>
          ),
        )}
      </dl>
    </details>
  );
}

function Results({ run, previous, loading }: { run: Run; previous?: Comparison; loading: boolean }) {
  return (
    <Section title="Results">
      {run.next !== null && (
        <p class="cluster">
          Sorting and filters cover the first {formatCount(run.results.length)} results.
          <button disabled={loading} onClick={() => setQuery({ all: 1 })}>
            Load all {formatCount(resultCount(run))}
          </button>
        </p>
      )}
      <ResultsTable run={run} previous={previous} />
    </Section>
  );
}

export function RunView({ id }: { id: string }) {
  const pages = useParam("all") ? Infinity : 1;
  const loaded = useRunPage(id, pages, useParam("shards") === "all");
  const previous = useComparison(id, pages, loaded.data);
  return (
    <Loaded from={loaded}>
      {(page) => (
        <>
          <Head {...page} previous={previous.data} />
          <Shards {...page} />
          <Totals {...page} previous={previous.data} />
          {!hasStatus(previous.error, 404) && <InlineError error={previous.error} />}
          <Environment run={page.run} />
          <RunFindings run={page.run} parts={page.merged ? page.shards : [page.run]} />
          <Results run={page.run} previous={previous.data} loading={loaded.loading} />
        </>
      )}
    </Loaded>
  );
}
