import { hasStatus } from "../../api/client";
import { usePages, usePatch } from "../../api/resource";
import type { Comparison, Run } from "../../api/types";
import { formatCount, formatMoment, formatTime, plural, shortCommit } from "../../model/format";
import { placeOfRun } from "../../model/place";
import { leftOutOf, notOkCount, resultCount } from "../../model/results";
import { links, setQuery, useParam } from "../../router";
import { useMayTriage } from "../../session";
import { RunBadges, StatusCounts } from "../../ui/badges";
import { Fact, PageHead, Section, Stat } from "../../ui/layout";
import { InlineError, Loaded } from "../../ui/states";
import { Change } from "../../ui/values";
import { ResultsTable } from "./ResultsTable";
import { RunFindings } from "./RunFindings";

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

function Head({ run, previous }: { run: Run; previous?: Comparison }) {
  const above = (
    <>
      <RunBadges run={run} />
      <span class="dotted">
        <a href={links.builds(run.target)}>{run.target}</a>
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
      <a class="button" href={links.heatmap(placeOfRun(run), run.suite, run.build.date)}>
        Heat map
      </a>
      <ExcludeButton run={run} />
    </>
  );
  return <PageHead title={`Build ${run.build.label}`} above={above} actions={actions} />;
}

function Totals({ run, previous }: { run: Run; previous?: Comparison }) {
  const leftOut = previous?.next === null && leftOutOf(previous);
  const against = previous && (
    <>
      <a href={links.run(previous.base.id)}>against {previous.base.build.label}</a>
      {leftOut && <span class="caveat">; left out: {leftOut}</span>}
    </>
  );
  const notOk = notOkCount(run);
  return (
    <dl class="card stats">
      <Stat
        label="Total time"
        note={
          <>per training step{notOk > 0 && <span class="caveat">, without {plural(notOk, "layer")} not ok</span>}</>
        }
      >
        {formatTime(run.total_ms)}
      </Stat>
      <Stat label="Change" note={against}>
        <Change ratio={previous?.base_ms ? previous.head_ms / previous.base_ms : null} />
      </Stat>
      <Stat label="Results" note={<StatusCounts run={run} />}>
        {formatCount(resultCount(run))}
      </Stat>
      {run.pick && (
        <Stat label="Picked over best" note={`geometric mean of ${plural(run.pick.problems, "layer")}`}>
          {run.pick.ratio.toFixed(3)}
        </Stat>
      )}
      {run.pick && run.pick.wrong_candidates > 0 && (
        <Stat label="Wrong candidates" note={<a href={links.run(run.id, { status: "wrong_candidate" })}>Show them</a>}>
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

export function RunView({ id }: { id: string }) {
  const pages = useParam("all") ? Infinity : 1;
  const run = usePages<Run>(`/runs/${id}`, "results", pages);
  const previous = usePages<Comparison>(`/compare?head=${id}`, "layers", pages);
  return (
    <Loaded from={run}>
      {(data) => (
        <>
          <Head run={data} previous={previous.data} />
          <Totals run={data} previous={previous.data} />
          {!hasStatus(previous.error, 404) && <InlineError error={previous.error} />}
          <Environment run={data} />
          <RunFindings run={data} />
          <Section title="Results">
            {data.next !== null && (
              <p class="cluster">
                Sorting and filters cover the first {formatCount(data.results.length)} results.
                <button disabled={run.loading} onClick={() => setQuery({ all: 1 })}>
                  Load all {formatCount(resultCount(data))}
                </button>
              </p>
            )}
            <ResultsTable run={data} previous={previous.data} />
          </Section>
        </>
      )}
    </Loaded>
  );
}
