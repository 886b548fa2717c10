import { useBuilds } from "../../api/builds";
import { usePages } from "../../api/resource";
import type { BuildSummary, IncidentList, RunList } from "../../api/types";
import { byGravity, isUnresolved } from "../../model/findings";
import { formatMoment, plural } from "../../model/format";
import { buildOutcome, missingShards } from "../../model/outcome";
import { links, withQuery } from "../../router";
import { BranchBadge, OutcomeBadge } from "../../ui/badges";
import { IncidentCards } from "../../ui/IncidentList";
import { PageHead, Section } from "../../ui/layout";
import { RunsTable } from "../../ui/RunsTable";
import { InlineError, Loaded, LoadMore, NotFound } from "../../ui/states";
import { Table } from "../../ui/Table";
import { suiteColumns, worstFirst } from "./suiteColumns";

const MODELS_SHOWN = 20;

interface Props {
  target: string;
  branch: string;
  tracked: boolean;
}

/** A list of builds does not name the branch that a pull request was judged against. */
export function baseOf(tracked: boolean): string | undefined {
  return tracked ? undefined : "its base";
}

function Incidents({ target, branch, build }: Props & { build: BuildSummary }) {
  const list = usePages<IncidentList>(withQuery("/incidents", { target, branch, limit: 500 }), "incidents", Infinity);
  const all = [...(list.data?.incidents ?? [])].sort(byGravity);
  const began = all.filter((one) => one.first_bad === build.label);
  const earlier = all.filter(
    (one) =>
      one.first_bad !== null &&
      one.first_bad !== build.label &&
      isUnresolved(one) &&
      Date.parse(one.date) < Date.parse(build.date),
  );
  const groups = {
    "Began with this build": began,
    "Fixed in this build": all.filter((one) => one.fixed_in === build.label),
    "Still open from earlier builds": earlier,
  };
  return (
    <>
      <InlineError error={list.error} />
      {Object.entries(groups).map(
        ([title, incidents]) =>
          incidents.length > 0 && (
            <Section key={title} title={title}>
              <IncidentCards incidents={incidents} first={3} />
            </Section>
          ),
      )}
    </>
  );
}

function Runs({ target, branch, label }: Props & { label: string }) {
  const list = usePages<RunList>(withQuery("/runs", { target, branch, build: label }), "runs");
  return (
    <Section title="Runs">
      <Loaded from={list}>{({ runs }) => <RunsTable runs={runs} />}</Loaded>
      <LoadMore from={list} />
    </Section>
  );
}

function Build({ build, ...line }: Props & { build: BuildSummary }) {
  const { target, branch, tracked } = line;
  const missing = missingShards(build.suites);
  const above = (
    <>
      <OutcomeBadge of={buildOutcome(build, build.suites, baseOf(tracked))} />
      <BranchBadge branch={branch} tracked={tracked} />
      <span class="dotted">
        <a href={links.builds(target, branch)}>{target}</a>
        <span>{formatMoment(build.date)}</span>
        <span>{plural(build.suites.length, "model")}</span>
      </span>
    </>
  );
  const compare = (
    <a
      class="button"
      href={withQuery("/compare", { head_target: target, head_build: build.label, head_branch: branch })}
    >
      Compare
    </a>
  );
  return (
    <>
      <PageHead title={`Build ${build.label}`} above={above} actions={compare} />
      {missing && (
        <p class="card caveat" role="status">
          This build lacks {missing}, so not all of its layers were checked.
        </p>
      )}
      {tracked && <Incidents {...line} build={build} />}
      <Section title="Models">
        <Table
          first={MODELS_SHOWN}
          columns={suiteColumns(baseOf(tracked))}
          rows={worstFirst(build.suites)}
          rowKey={(row) => row.suite}
        />
      </Section>
      <Runs {...line} label={build.label} />
    </>
  );
}

/** A label may stay for several nights; `date` picks the build that began last before it. */
export function BuildView({ label, date, ...line }: Props & { label: string; date: string }) {
  const { target, branch } = line;
  const list = useBuilds({ target, branch, label }, date ? Infinity : 1);
  return (
    <Loaded from={list}>
      {({ builds }) => {
        const build = builds.find((one) => !date || Date.parse(one.date) <= Date.parse(date)) ?? builds.at(-1);
        if (!build) return <NotFound detail={`${target} has no build ${label} on ${branch}.`} />;
        return <Build {...line} build={build} />;
      }}
    </Loaded>
  );
}
