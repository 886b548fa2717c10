import { useEffect } from "preact/hooks";
import { refresh, useApi, usePages } from "../api/resource";
import type { Incident, IncidentList, Overview, Status, SuiteOverview } from "../api/types";
import { Sparkline } from "../charts/Sparkline";
import { formatAge, formatMoment, formatTime, plural } from "../model/format";
import { isFault } from "../model/results";
import { links, useParam, withQuery } from "../router";
import { Badge, SIGNS, stateTone, VerdictBadge, type Tone } from "../ui/badges";
import { TargetFilter } from "../ui/controls";
import { IncidentCards, UNRESOLVED } from "../ui/IncidentList";
import { Section, useTitle } from "../ui/layout";
import { Loaded, NoRuns, NotFound } from "../ui/states";
import { Table, type Column } from "../ui/Table";
import { Change } from "../ui/values";

const REFRESH_MS = 60_000;
const SHOWN_PER_GROUP = 5;
const VERDICTS = ["fail", "suspect", "pass"] as const;

// A wrong result costs no time, and a list by cost alone would put it last.
const GROUPS = ["Broken", "Slower, costliest first", "Suspected", "Acknowledged"] as const;

function groupOf({ state, confidence, kind }: Incident): (typeof GROUPS)[number] {
  if (state === "acknowledged") return "Acknowledged";
  if (confidence === "suspected") return "Suspected";
  return kind === "slowdown" || kind === "slow_pick" ? "Slower, costliest first" : "Broken";
}

function headline({ incidents, next }: IncidentList, suites: SuiteOverview[]): { tone: Tone; text: string } {
  const fresh = incidents.filter((incident) => incident.state === "open");
  const confirmed = fresh.filter((incident) => incident.confidence === "confirmed").length;
  const late = suites.filter((suite) => suite.late).length;
  const atLeast = next === null ? "" : "At least ";
  if (confirmed > 0) {
    return { tone: "bad", text: `${atLeast}${plural(confirmed, "incident")} need${confirmed > 1 ? "" : "s"} a look` };
  }
  if (late > 0) return { tone: "warn", text: `${plural(late, "suite")} did not report on time` };
  if (fresh.length > 0) return { tone: "warn", text: `${plural(fresh.length, "suspected incident")}, none confirmed` };
  if (incidents.length > 0) return { tone: "warn", text: `Nothing new; ${incidents.length} acknowledged` };
  return { tone: "good", text: "All clear" };
}

function Headline({ incidents, suites }: { incidents: IncidentList; suites: SuiteOverview[] }) {
  const { tone, text } = headline(incidents, suites);
  const targets = new Set(suites.map((suite) => suite.target)).size;
  const newest = suites
    .map((suite) => suite.last_run.received)
    .sort()
    .at(-1);
  const verdicts = VERDICTS.map((verdict) => [suites.filter((s) => s.last_run.verdict === verdict).length, verdict])
    .filter(([count]) => count !== 0)
    .map((words) => words.join(" "));
  return (
    <header class={`headline ${tone}`}>
      <span class="sign" aria-hidden="true">
        {SIGNS[tone]}
      </span>
      <div>
        <h1>{text}</h1>
        <p class="muted">
          {plural(suites.length, "suite")} on {plural(targets, "target")}
          {newest && `: ${verdicts.join(", ")}. The last run arrived ${formatAge(newest)}`}.
        </p>
      </div>
      <TargetFilter />
    </header>
  );
}

// A total lacks the layers that failed, and would pass for a speedup.
function changeSince({ trend, last_run: run }: SuiteOverview, night: number): number | null {
  const [before, after] = [trend.at(night)?.total_ms, trend.at(-1)?.total_ms];
  const whole = !(Object.keys(run.statuses) as Status[]).some(isFault);
  return whole && trend.length > 1 && before && after ? after / before : null;
}

function openIn(incidents: Incident[], { target, suite }: SuiteOverview): Incident[] {
  return incidents.filter((incident) => incident.target === target && incident.suite === suite);
}

function OpenCount({ incidents }: { incidents: Incident[] }) {
  const [first] = incidents;
  if (!first) return null;
  const href = incidents.length > 1 ? withQuery("/incidents", { target: first.target }) : links.incident(first.id);
  return (
    <a href={href}>
      <Badge tone={incidents.some((incident) => stateTone(incident) === "bad") ? "bad" : "warn"}>
        {incidents.length} open
      </Badge>
    </a>
  );
}

function suiteColumns({ incidents }: IncidentList): Column<SuiteOverview>[] {
  return [
    {
      name: "target",
      label: "Target and suite",
      sortBy: (row) => `${row.target} ${row.suite}`,
      cell: (row) => (
        <div class="layer">
          <a href={links.heatmap(row.target, row.suite)}>{row.target}</a>
          <small>{row.suite}</small>
        </div>
      ),
    },
    {
      name: "verdict",
      label: "Last night",
      sortBy: (row) => VERDICTS.indexOf(row.last_run.verdict),
      cell: (row) => (
        <span class="cluster">
          <VerdictBadge verdict={row.last_run.verdict} />
          {row.late && <Badge tone="warn">late</Badge>}
          {row.retired && <Badge>retired</Badge>}
          <OpenCount incidents={openIn(incidents, row)} />
        </span>
      ),
    },
    {
      name: "build",
      label: "Build",
      wide: true,
      sortBy: (row) => row.last_run.build.date,
      cell: ({ last_run: run }) => (
        <div class="layer">
          <a href={links.run(run.id)}>{run.build.label}</a>
          <small title={formatMoment(run.build.date)}>{formatAge(run.build.date)}</small>
        </div>
      ),
    },
    {
      name: "total",
      label: "Total time",
      numeric: true,
      sortBy: (row) => row.last_run.total_ms,
      cell: (row) => <a href={links.run(row.last_run.id)}>{formatTime(row.last_run.total_ms)}</a>,
    },
    {
      name: "change",
      label: "Since last night",
      numeric: true,
      wide: true,
      sortBy: (row) => changeSince(row, -2),
      cell: (row) => <Change ratio={changeSince(row, -2)} />,
    },
    {
      name: "trend",
      label: "Trend, up to 30 nights",
      wide: true,
      sortBy: (row) => changeSince(row, 0),
      cell: (row) => (
        <a class="trend" href={links.heatmap(row.target, row.suite)} title="Open the heat map">
          <Sparkline times={row.trend.map((night) => night.total_ms)} />
          <Change ratio={changeSince(row, 0)} />
        </a>
      ),
    },
  ];
}

function Group({ title, incidents }: { title: string; incidents: Incident[] }) {
  const all = withQuery("/incidents", { target: useParam("target") });
  const hidden = incidents.length - SHOWN_PER_GROUP;
  if (incidents.length === 0) return null;
  return (
    <Section title={title} actions={hidden > 0 && <a href={all}>{hidden} more →</a>}>
      <IncidentCards incidents={incidents.slice(0, SHOWN_PER_GROUP)} />
    </Section>
  );
}

function Summary({ incidents, suites }: { incidents: IncidentList; suites: SuiteOverview[] }) {
  const target = useParam("target");
  const open = incidents.incidents;
  const rank = (row: SuiteOverview) => (row.retired ? 2 : openIn(open, row).length > 0 ? 0 : 1);
  if (suites.length === 0 && open.length === 0) {
    return target ? <NotFound detail={`No suite has run on ${target}.`} /> : <NoRuns />;
  }
  return (
    <>
      <Headline incidents={incidents} suites={suites.filter((suite) => !suite.retired)} />
      {GROUPS.map((title) => (
        <Group key={title} title={title} incidents={open.filter((incident) => groupOf(incident) === title)} />
      ))}
      <Section title="Suites">
        <Table
          columns={suiteColumns(incidents)}
          rows={[...suites].sort((a, b) => rank(a) - rank(b))}
          rowKey={(row) => `${row.target}\n${row.suite}`}
        />
      </Section>
    </>
  );
}

export function OverviewView() {
  useTitle("Overview");
  const target = useParam("target");
  const overview = usePages<Overview>(withQuery("/overview", { target }), "suites", Infinity);
  const incidents = useApi<IncidentList>(withQuery("/incidents", { target, state: UNRESOLVED, limit: 500 }));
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
    <Loaded from={overview}>
      {({ suites }) => <Loaded from={incidents}>{(list) => <Summary incidents={list} suites={suites} />}</Loaded>}
    </Loaded>
  );
}
