import { useEffect } from "preact/hooks";
import { refresh, useApi, usePages, whole } from "../../api/resource";
import { useTargets } from "../../api/targets";
import type { Incident, IncidentList, NightList, RunList, NightSuite } from "../../api/types";
import { byGravity, isBreakage, UNRESOLVED } from "../../model/findings";
import { formatAge, plural } from "../../model/format";
import { nightWithGaps, type Gaps } from "../../model/gaps";
import { withoutTwins } from "../../model/twins";
import { useParam, withQuery } from "../../router";
import { SIGNS } from "../../ui/badges";
import { BranchFilter, TargetFilter } from "../../ui/controls";
import { IncidentCards } from "../../ui/IncidentList";
import { PageHead, Section, useTitle } from "../../ui/layout";
import { RunsTable } from "../../ui/RunsTable";
import { Loaded, NoRuns, NotFound } from "../../ui/states";
import { headline } from "./headline";
import { Night } from "./Night";

const REFRESH_MS = 60_000;
const SHOWN_PER_GROUP = 5;

const URGENT = ["Broken", "Slower, costliest first"] as const;
const OTHERS = ["Late", "No longer run", "Suspected", "Acknowledged"] as const;

type Group = (typeof URGENT | typeof OTHERS)[number];

function groupOf(incident: Incident): Group {
  if (incident.state === "acknowledged") return "Acknowledged";
  if (incident.cause === "late") return "Late";
  if (incident.confidence === "suspected") return "Suspected";
  if (incident.kind === "missing") return "No longer run";
  return isBreakage(incident) ? "Broken" : "Slower, costliest first";
}

interface Props {
  incidents: Incident[];
  suites: (NightSuite & Gaps)[];
}

function Headline({ incidents, suites }: Props) {
  const { tone, text } = headline(incidents, suites);
  const targets = new Set(suites.map((suite) => suite.target)).size;
  const busy = useTargets().data?.targets.some(
    (known) => known.reanalysing && suites.some(({ target }) => target === known.name),
  );
  const older = suites.filter((suite) => suite.older !== undefined).length;
  const newest = suites
    .map((suite) => suite.received)
    .sort()
    .at(-1);
  return (
    <header class={`headline ${tone}`}>
      <span class="sign" aria-hidden="true">
        {SIGNS[tone]}
      </span>
      <div>
        <h1>{text}</h1>
        <p class="muted">
          {plural(suites.length, "suite")} on {plural(targets, "target")}.
          {newest && ` The last run arrived ${formatAge(newest)}.`}
          {older > 0 && <span class="caveat"> {plural(older, "suite")} last ran an older build.</span>}
          {busy && <span class="caveat"> History is being analysed again, so findings may yet change.</span>}
        </p>
      </div>
      <TargetFilter />
      <BranchFilter target={useParam("target")} none="Default" />
    </header>
  );
}

function Summary({ incidents, suites }: Props) {
  const sorted = [...incidents].sort(byGravity);
  const group = (title: Group) => {
    const members = sorted.filter((incident) => groupOf(incident) === title);
    return (
      members.length > 0 && (
        <Section key={title} title={title}>
          <IncidentCards incidents={withoutTwins(members)} first={SHOWN_PER_GROUP} />
        </Section>
      )
    );
  };
  const active = suites.filter((suite) => !suite.retired);
  return (
    <>
      <Headline incidents={incidents} suites={active} />
      {URGENT.map(group)}
      <Night suites={suites} />
      {OTHERS.map(group)}
    </>
  );
}

/** Nothing counts in a history, but there may be runs of other branches, or excluded ones. */
function NoNight({ target, branch }: { target: string; branch: string }) {
  const where = [target, branch && `branch ${branch}`].filter(Boolean).join(", ");
  return (
    <Loaded from={useApi<RunList>(withQuery("/runs", { target, branch, limit: 20 }))}>
      {({ runs }) => {
        if (runs.length === 0) return where ? <NotFound detail={`No suite has run on ${where}.`} /> : <NoRuns />;
        return (
          <>
            <PageHead title={`No night on ${branch || "main"} yet`}>
              Each of these runs is excluded, or on a branch that its target does not track.
            </PageHead>
            <RunsTable runs={runs} />
          </>
        );
      }}
    </Loaded>
  );
}

export function OverviewView() {
  useTitle("Overview");
  const [target, branch] = [useParam("target"), useParam("branch")];
  const overview = usePages<NightList>(withQuery("/night", { target, branch, limit: 1000 }), "suites", Infinity);
  const open = usePages<IncidentList>(
    withQuery("/incidents", { target, branch, state: UNRESOLVED, limit: 500 }),
    "incidents",
    Infinity,
  );
  useEffect(() => {
    const update = () => document.hidden || refresh();
    const timer = setInterval(update, REFRESH_MS);
    document.addEventListener("visibilitychange", update);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", update);
    };
  }, []);
  return (
    <Loaded from={whole(overview)}>
      {({ suites }) => (
        <Loaded from={whole(open)}>
          {({ incidents }) =>
            suites.length + incidents.length > 0 ? (
              <Summary incidents={incidents} suites={nightWithGaps(suites, incidents)} />
            ) : (
              <NoNight target={target} branch={branch} />
            )
          }
        </Loaded>
      )}
    </Loaded>
  );
}
