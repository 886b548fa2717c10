// A branch on all its targets, each against the build of main that the server judged it by.
import { useApi, usePages, whole } from "../../api/resource";
import type { BuildList, BuildSuite, RunList, RunSummary } from "../../api/types";
import { formatCount, formatMoment, plural } from "../../model/format";
import { buildOutcome, runOutcome, rankOf } from "../../model/outcome";
import { links, useParam, withQuery } from "../../router";
import { OutcomeBadge } from "../../ui/badges";
import { FindingLines } from "../../ui/FindingLines";
import { PageHead, Section } from "../../ui/layout";
import { InlineError, Loaded, NotFound } from "../../ui/states";
import { Table, type Column } from "../../ui/Table";
import { useFindings } from "../run/RunFindings";
import { suiteColumns, worstFirst } from "./suiteColumns";

const FINDINGS_SHOWN = 3;

function Findings({ run }: { run: RunSummary }) {
  const { findings, error } = useFindings(run);
  return findings.length > 0 ? (
    <FindingLines findings={findings} first={FINDINGS_SHOWN} />
  ) : (
    <InlineError error={error} />
  );
}

function Baseline({ run }: { run: RunSummary | undefined }) {
  if (!run?.baseline.build) return <span class="caveat">none</span>;
  const { build, compared, results } = run.baseline;
  return (
    <div class="layer">
      <a href={links.build(run.target, build)}>{build}</a>
      <small>
        <span class={compared < results ? "caveat" : ""}>
          for {formatCount(compared)} of {plural(results, "result")}
        </span>
      </small>
    </div>
  );
}

function OnTarget({ target, branch, runs }: { target: string; branch: string; runs: RunSummary[] }) {
  const list = useApi<BuildList>(withQuery("/builds", { target, branch, limit: 1 }));
  const build = list.data?.builds[0];
  const baseline: Column<BuildSuite> = {
    name: "baseline",
    label: "Baseline",
    cell: (row) => <Baseline run={runs.find(({ id }) => id === row.run)} />,
  };
  // A shard or a rerun may hold what failed the model.
  const findings = ({ suite, verdict }: BuildSuite) =>
    verdict !== "pass" &&
    runs
      .filter((run) => run.suite === suite && run.build.label === build?.label && run.verdict !== "pass")
      .map((run) => <Findings key={run.id} run={run} />);
  const about = build && (
    <span class="cluster">
      <OutcomeBadge of={buildOutcome(build, build.suites, branch)} />
      <span class="dotted muted">
        <a href={links.build(target, build.label, { branch })}>build {build.label}</a>
        <span>{formatMoment(build.date)}</span>
        <a href={links.builds(target, branch)}>all builds</a>
      </span>
    </span>
  );
  return (
    <Section title={target} actions={about}>
      <Loaded from={list}>
        {() => (
          <Table
            columns={[...suiteColumns(branch), baseline]}
            rows={worstFirst(build?.suites ?? [])}
            rowKey={(row) => row.suite}
            below={findings}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Branch({ branch, runs }: { branch: string; runs: RunSummary[] }) {
  const targets = [...new Set(runs.map(({ target }) => target))].sort().map((target) => {
    const own = runs.filter((run) => run.target === target);
    const newest = own.filter((run) => run.build.label === own[0]?.build.label);
    return { target, own, rank: Math.min(...newest.map((run) => rankOf(runOutcome(run)))) };
  });
  return (
    <>
      <PageHead
        title={`Branch ${branch}`}
        actions={
          <a class="button" href={withQuery("/runs", { branch })}>
            Runs
          </a>
        }
      >
        Its newest build on each of {plural(targets.length, "target")}.
      </PageHead>
      {targets
        .sort((a, b) => a.rank - b.rank)
        .map(({ target, own }) => (
          <OnTarget key={target} target={target} branch={branch} runs={own} />
        ))}
    </>
  );
}

export function BranchView() {
  const branch = useParam("name");
  const list = usePages<RunList>(branch ? withQuery("/runs", { branch, limit: 500 }) : null, "runs", Infinity);
  if (!branch) return <NotFound detail="A branch's page needs its name. The list of runs links to each." />;
  return (
    <Loaded from={whole(list)}>
      {({ runs }) => {
        const counted = runs.filter((run) => !run.excluded);
        return counted.length > 0 ? (
          <Branch branch={branch} runs={counted} />
        ) : (
          <NotFound detail={`No run counts on the branch ${branch}.`} />
        );
      }}
    </Loaded>
  );
}
