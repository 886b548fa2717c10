// A branch on all its targets, each against the build that the server judged it by.
import { loadUnresolved } from "../../api/builds";
import { request } from "../../api/client";
import { loadAll, useLoaded } from "../../api/resource";
import { useTargets } from "../../api/targets";
import type { BuildList, BuildSuite, BuildSummary, RunList, RunSummary, Target } from "../../api/types";
import { formatMoment, plural } from "../../model/format";
import { buildWithGaps, type ShownSuite } from "../../model/gaps";
import { baseOfRun, buildOutcome, rankOf } from "../../model/outcome";
import { isOfBuild, mergedSummary, shardsBeside } from "../../model/shards";
import { links, useParam, withQuery } from "../../router";
import { OutcomeBadge } from "../../ui/badges";
import { BaselineCover, BaselineLink } from "../../ui/Baseline";
import { FindingLines } from "../../ui/FindingLines";
import { PageHead, Section } from "../../ui/layout";
import { InlineError, Loaded, NotFound } from "../../ui/states";
import { Table, type Column } from "../../ui/Table";
import { useFindings } from "../run/RunFindings";
import { suiteColumns, worstFirst } from "./suiteColumns";

const [MODELS_SHOWN, FINDINGS_SHOWN] = [8, 3];

// A push may run only some models, so a pull request's page looks this far back for the others.
const PUSHES = 5;

/** The branch's newest build on one target. A pull request's also has the models that only earlier builds ran. */
interface Head {
  target: string;
  build: BuildSummary;
  runs: RunSummary[]; // those of the newest build first
}

async function loadHead(target: string, branch: string, signal: AbortSignal): Promise<Head[]> {
  const list = async (limit: number) =>
    (await request<BuildList>(withQuery("/builds", { target, branch, limit }), { signal })).builds;
  async function runsOf({ label, suites }: BuildSummary): Promise<RunSummary[]> {
    const path = withQuery("/runs", { target, branch, build: label, limit: 500 });
    const { runs } = await loadAll<RunList>(path, "runs", signal);
    const shown = runs.find(({ id }) => id === suites[0]?.run);
    return runs.filter((run) => shown && isOfBuild(run, shown) && suites.some(({ suite }) => suite === run.suite));
  }

  const [build] = await list(1);
  if (!build) return [];
  const runs = await runsOf(build);
  if (runs[0]?.tracked)
    return [{ target, build: buildWithGaps(build, await loadUnresolved(target, branch, signal)), runs }];
  const suites = [...build.suites];
  for (const earlier of await list(PUSHES)) {
    const others = earlier.suites.filter((one) => !suites.some(({ suite }) => suite === one.suite));
    if (others.length === 0) continue;
    suites.push(...others);
    runs.push(...(await runsOf({ ...earlier, suites: others })));
  }
  const verdict = (["fail", "suspect"] as const).find((worst) => suites.some((one) => one.verdict === worst));
  return [{ target, build: { ...build, suites, verdict: verdict ?? build.verdict }, runs }];
}

/** Marks the models that have not run a pull request's newest commit or, without commits, its newest build there. */
function withOlderPushes(heads: Head[]): Head[] {
  const [newest] = heads
    .filter(({ runs }) => runs[0]?.build.commit && !runs[0].tracked)
    .sort((a, b) => Date.parse(b.build.date) - Date.parse(a.build.date));
  const commit = newest?.runs[0]?.build.commit;
  return heads.map((head) => {
    const suites = head.build.suites.map((suite): ShownSuite => {
      const run = head.runs.find(({ id }) => id === suite.run);
      if (!run || run.tracked) return suite;
      const { commit: own, label } = run.build;
      const current = commit && own ? commit.startsWith(own) || own.startsWith(commit) : label === head.build.label;
      return current ? suite : { ...suite, older: label };
    });
    return { ...head, build: { ...head.build, suites } };
  });
}

const baseOf = ({ runs }: Head) => runs[0] && baseOfRun(runs[0]);
const outcomeOf = (head: Head) => buildOutcome(head.build, head.build.suites, baseOf(head));

function Findings({ runs }: { runs: RunSummary[] }) {
  const { findings, error } = useFindings(runs);
  if (findings.length === 0) return <InlineError error={error} />;
  return <FindingLines findings={findings} first={FINDINGS_SHOWN} />;
}

function Baseline({ of, runs }: { of: BuildSuite; runs: RunSummary[] }) {
  const shown = runs.find(({ id }) => id === of.run);
  if (!shown) return null;
  const run = mergedSummary(shown, shardsBeside(shown, runs));
  return (
    <div class="layer">
      <BaselineLink run={run} />
      <small>{run.baseline.build !== null && <BaselineCover run={run} />}</small>
    </div>
  );
}

function OnTarget({ head, branch }: { head: Head; branch: string }) {
  const { target, build, runs } = head;
  const baseline: Column<BuildSuite> = {
    name: "baseline",
    label: "Baseline",
    cell: (row) => <Baseline of={row} runs={runs} />,
  };
  // A shard or a rerun may hold what failed the model.
  const findings = ({ suite, verdict }: BuildSuite) =>
    verdict !== "pass" && <Findings runs={runs.filter((run) => run.suite === suite && run.verdict !== "pass")} />;
  const about = (
    <span class="cluster">
      <OutcomeBadge of={outcomeOf(head)} />
      <span class="dotted muted">
        <a href={links.build(target, build.label, { branch })}>build {build.label}</a>
        <span>{formatMoment(build.date)}</span>
        <a href={links.builds(target, branch)}>all builds</a>
        {runs[0]?.tracked && <a href={links.night(branch, target)}>night and incidents</a>}
      </span>
    </span>
  );
  return (
    <Section title={target} actions={about}>
      <Table
        columns={[...suiteColumns(baseOf(head)), baseline]}
        rows={worstFirst(build.suites)}
        rowKey={(row) => row.suite}
        below={findings}
        first={MODELS_SHOWN}
      />
    </Section>
  );
}

function Branch({ branch, targets }: { branch: string; targets: Target[] }) {
  const names = targets.map(({ name }) => name);
  const loaded = useLoaded(JSON.stringify([branch, names]), async (signal) => {
    const heads = await Promise.all(names.map((target) => loadHead(target, branch, signal)));
    return withOlderPushes(heads.flat()).sort((a, b) => rankOf(outcomeOf(a)) - rankOf(outcomeOf(b)));
  });
  const runs = (
    <a class="button" href={withQuery("/runs", { branch })}>
      Runs
    </a>
  );
  return (
    <Loaded from={loaded}>
      {(heads) =>
        heads.length === 0 ? (
          <NotFound detail={`No run counts on the branch ${branch}.`} />
        ) : (
          <>
            <PageHead title={`Branch ${branch}`} actions={runs}>
              Its newest build on {heads.length > 1 && "each of "}
              {plural(heads.length, "target")}.
            </PageHead>
            {heads.map((head) => (
              <OnTarget key={head.target} head={head} branch={branch} />
            ))}
          </>
        )
      }
    </Loaded>
  );
}

export function BranchView() {
  const [branch, known] = [useParam("name"), useTargets()];
  if (!branch) return <NotFound detail="A branch's page needs its name. The list of runs links to each." />;
  return <Loaded from={known}>{({ targets }) => <Branch branch={branch} targets={targets} />}</Loaded>;
}
