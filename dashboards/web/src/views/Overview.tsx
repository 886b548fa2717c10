import { useEffect } from "preact/hooks";
import { refresh, useApi, usePages } from "../api/resource";
import type { IncidentList, Overview, SuiteOverview } from "../api/types";
import { Sparkline } from "../charts/Sparkline";
import { formatAge, formatMoment, formatTime, plural } from "../model/format";
import { links, useParam, withQuery } from "../router";
import { Badge, SIGNS, VerdictBadge, type Tone } from "../ui/badges";
import { TargetFilter } from "../ui/controls";
import { IncidentCards, UNRESOLVED } from "../ui/IncidentList";
import { Section, useTitle } from "../ui/layout";
import { Loaded, NoRuns, NotFound } from "../ui/states";
import { Table, type Column } from "../ui/Table";
import { Change } from "../ui/values";

const REFRESH_MS = 60_000;
const INCIDENTS_SHOWN = 8;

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
  return (
    <header class={`headline ${tone}`}>
      <span class="sign" aria-hidden="true">
        {SIGNS[tone]}
      </span>
      <div>
        <h1>{text}</h1>
        <p class="muted">
          {plural(suites.length, "suite")} on {plural(targets, "target")}
          {newest && `; the last run arrived ${formatAge(newest)}`}.
        </p>
      </div>
      <TargetFilter />
    </header>
  );
}

function lastChange({ trend }: SuiteOverview): number | null {
  const [before, after] = [trend.at(-2)?.total_ms, trend.at(-1)?.total_ms];
  return before && after ? after / before : null;
}

function suiteColumns({ incidents }: IncidentList): Column<SuiteOverview>[] {
  const openIn = (row: SuiteOverview) => incidents.filter((i) => i.target === row.target && i.suite === row.suite);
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
      sortBy: (row) => ["fail", "suspect", "pass"].indexOf(row.last_run.verdict),
      cell: (row) => (
        <span class="cluster">
          <VerdictBadge verdict={row.last_run.verdict} />
          {row.late && <Badge tone="warn">late</Badge>}
          {row.retired && <Badge>retired</Badge>}
          {openIn(row).length > 0 && (
            <a href={withQuery("/incidents", { target: row.target })}>{openIn(row).length} open</a>
          )}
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
      label: "Change",
      numeric: true,
      wide: true,
      sortBy: lastChange,
      cell: (row) => <Change ratio={lastChange(row)} />,
    },
    {
      name: "trend",
      label: "Trend",
      wide: true,
      cell: (row) => (
        <a href={links.heatmap(row.target, row.suite)} title="Open the heat map">
          <Sparkline times={row.trend.map((night) => night.total_ms)} />
        </a>
      ),
    },
  ];
}

function Summary({ incidents, suites }: { incidents: IncidentList; suites: SuiteOverview[] }) {
  const target = useParam("target");
  const active = suites.filter((suite) => !suite.retired);
  const hidden = incidents.incidents.length > INCIDENTS_SHOWN;
  const all = <a href={withQuery("/incidents", { target })}>{hidden ? "More incidents" : "All incidents"} →</a>;
  if (suites.length === 0 && incidents.incidents.length === 0) {
    return target ? <NotFound detail={`No suite has run on ${target}.`} /> : <NoRuns />;
  }
  return (
    <>
      <Headline incidents={incidents} suites={active} />
      {incidents.incidents.length > 0 && (
        <Section title="Open incidents, costliest first" actions={all}>
          <IncidentCards incidents={incidents.incidents.slice(0, INCIDENTS_SHOWN)} />
        </Section>
      )}
      <Section title="Suites">
        <Table
          columns={suiteColumns(incidents)}
          rows={[...active, ...suites.filter((suite) => suite.retired)]}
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
