// A branch on all its targets, each against the build that the server judged it by.
import { request } from "../../api/client";
import { loadAll, useLoaded } from "../../api/resource";
import { useTargets } from "../../api/targets";
import type { BuildList, BuildSuite, BuildSummary, RunList, RunSummary, Target } from "../../api/types";
import { formatMoment, plural } from "../../model/format";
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

/** The branch's newest build on one target. */
interface Head {
  target: string;
  build: BuildSummary;
  runs: RunSummary[];
}

async function loadHead(target: string, branch: string, signal: AbortSignal): Promise<Head[]> {
  const [build] = (await request<BuildList>(withQuery("/builds", { target, branch, limit: 1 }), { signal })).builds;
  if (!build) return [];
  const path = withQuery("/runs", { target, branch, build: build.label, limit: 500 });
  const { runs } = await loadAll<RunList>(path, "runs", signal);
  const shown = runs.find(({ id }) => id === build.suites[0]?.run);
  return [{ target, build, runs: runs.filter((run) => shown && isOfBuild(run, shown)) }];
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
    return heads.flat().sort((a, b) => rankOf(outcomeOf(a)) - rankOf(outcomeOf(b)));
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
