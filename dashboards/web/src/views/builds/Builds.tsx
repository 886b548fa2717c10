import { useBuilds } from "../../api/builds";
import { useBranch, useTargets } from "../../api/targets";
import type { BuildSummary, BuildSuite } from "../../api/types";
import { Sparkline } from "../../charts/Sparkline";
import { formatCount, formatMoment } from "../../model/format";
import { olderThan, type ShownSuite } from "../../model/gaps";
import { buildOutcome, ratioOf, trendOf } from "../../model/outcome";
import { links, setQuery, useParam } from "../../router";
import { OutcomeBadge } from "../../ui/badges";
import { asOptions, BranchFilter, Select } from "../../ui/controls";
import { PageHead, Section } from "../../ui/layout";
import { Loaded, LoadMore, NoRuns } from "../../ui/states";
import { Table, type Column } from "../../ui/Table";
import { Change } from "../../ui/values";
import { baseOf, BuildView } from "./Build";
import { suiteColumns, worstFirst } from "./suiteColumns";

const TREND_BUILDS = 30;

function WorstChange({ suites }: { suites: BuildSuite[] }) {
  const [worst] = suites.filter(({ change }) => change !== null).sort((a, b) => (b.change ?? 0) - (a.change ?? 0));
  return (
    <>
      <Change ratio={worst && ratioOf(worst)} /> <small class="muted wide">{worst?.suite}</small>
    </>
  );
}

function buildColumns(target: string, branch: string, tracked: boolean): Column<BuildSummary>[] {
  return [
    {
      name: "build",
      label: "Build",
      cell: ({ label, date }) => (
        <div class="layer">
          <a href={links.build(target, label, { branch, date })}>{label}</a>
          <small>{formatMoment(date)}</small>
        </div>
      ),
    },
    {
      name: "outcome",
      label: "Verdict",
      cell: (build) => <OutcomeBadge of={buildOutcome(build, build.suites, baseOf(tracked))} />,
    },
    { name: "models", label: "Models", numeric: true, wide: true, cell: ({ suites }) => formatCount(suites.length) },
    { name: "worst", label: "Worst change", numeric: true, cell: ({ suites }) => <WorstChange suites={suites} /> },
  ];
}

function Trends({ target, branch, builds }: { target: string; branch: string; builds: BuildSummary[] }) {
  const entries = new Map<string, ShownSuite[]>();
  for (const build of builds.slice(0, TREND_BUILDS)) {
    const older = olderThan(build, builds[0] ?? build);
    for (const entry of build.suites)
      entries.set(entry.suite, [...(entries.get(entry.suite) ?? []), { ...entry, older }]);
  }
  const rows = [...entries.values()].flatMap((all) => (all[0] ? [{ ...all[0], times: trendOf(all) }] : []));
  const overall = ({ times }: { times: number[] }) =>
    times.length > 1 && times[0] ? (times.at(-1) ?? 0) / times[0] : null;
  const trend: Column<(typeof rows)[number]> = {
    name: "trend",
    label: `Trend, up to ${TREND_BUILDS} builds`,
    wide: true,
    sortBy: overall,
    cell: (row) => (
      <a class="trend" href={links.heatmap({ target, branch }, row.suite)} title="Open the heat map">
        <Sparkline times={row.times} />
        <Change ratio={overall(row)} />
      </a>
    ),
  };
  return <Table columns={[...suiteColumns(), trend]} rows={worstFirst(rows)} rowKey={(row) => row.suite} first={8} />;
}

function TargetBuilds({ target, names }: { target: string; names: string[] }) {
  const { name: branch = "main", tracked } = useBranch(target);
  const list = useBuilds({ target, branch, limit: TREND_BUILDS });
  return (
    <>
      <PageHead
        title={branch === "main" ? "Builds" : `Builds of ${branch}`}
        actions={
          <>
            <Select
              label="Target"
              value={target}
              options={asOptions(names)}
              onChange={(next) => setQuery({ target: next })}
            />
            <BranchFilter target={target} />
          </>
        }
      />
      <Loaded from={list}>
        {({ builds }) => (
          <>
            {tracked && builds.length > 0 && (
              <Section title="Models now">
                <Trends target={target} branch={branch} builds={builds} />
              </Section>
            )}
            <Section title="Newest first">
              <Table
                columns={buildColumns(target, branch, tracked)}
                rows={builds}
                rowKey={({ label, date }) => `${label}\n${date}`}
                empty={`${target} has no build on ${branch}.`}
              />
            </Section>
          </>
        )}
      </Loaded>
      <LoadMore from={list} />
    </>
  );
}

export function BuildsView() {
  const [target, label, date] = [useParam("target"), useParam("label"), useParam("date")];
  const { name: branch = "main", tracked } = useBranch(target);
  return (
    <Loaded from={useTargets()}>
      {({ targets }) => {
        if (target && label) return <BuildView {...{ target, branch, tracked, label, date }} />;
        const names = targets.map(({ name }) => name);
        return names[0] ? <TargetBuilds target={target || names[0]} names={names} /> : <NoRuns />;
      }}
    </Loaded>
  );
}
