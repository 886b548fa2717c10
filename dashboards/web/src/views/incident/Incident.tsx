import { useApi, usePages } from "../../api/resource";
import type { Finding, FindingList, IncidentDetail } from "../../api/types";
import { formatDelta, formatMoment, words } from "../../model/format";
import { incidentMarkdown } from "../../model/markdown";
import { title } from "../../model/problem";
import { links, withQuery } from "../../router";
import { StateBadge } from "../../ui/badges";
import { Command, CopyButton } from "../../ui/copy";
import { EnvironmentChanges } from "../../ui/EnvironmentChanges";
import { PageHead, Section } from "../../ui/layout";
import { Loaded, LoadMore } from "../../ui/states";
import { ChangeCharts } from "./ChangeCharts";
import { ExplanationFacts } from "./Explanation";
import { FindingsTable } from "./FindingsTable";
import { TriagePanel } from "./Triage";

const COMMANDS_SHOWN = 3;

function AffectedLayers({ incident }: { incident: IncidentDetail }) {
  const cut = incident.findings.length < incident.finding_count;
  const path = cut ? withQuery("/findings", { incident: incident.id, limit: 1000 }) : null;
  const rest = usePages<FindingList>(path, "findings");
  const first = new Set(incident.findings.map(({ id }) => id));
  const findings = [...incident.findings, ...(rest.data?.findings.filter(({ id }) => !first.has(id)) ?? [])];
  return (
    <Section title="Affected layers">
      <FindingsTable findings={findings} incident={incident} />
      <LoadMore from={rest} />
    </Section>
  );
}

function Reproducers({ findings }: { findings: Finding[] }) {
  const commands = findings.flatMap((finding) => (finding.reproduce ? [{ finding, command: finding.reproduce }] : []));
  if (commands.length === 0) return null;
  const all = () => commands.map(({ command }) => command).join("\n");
  return (
    <Section
      title="Reproduce"
      actions={commands.length > 1 && <CopyButton text={all} label={`Copy all ${commands.length}`} />}
    >
      <div class="card stack">
        {commands.slice(0, COMMANDS_SHOWN).map(({ finding, command }) => (
          <div key={finding.id}>
            <small class="muted">{title(finding)}</small>
            <Command text={command} />
          </div>
        ))}
      </div>
    </Section>
  );
}

function Head({ incident }: { incident: IncidentDetail }) {
  const { last_good_run: good, first_bad_run: bad } = incident.explanation;
  return (
    <div class="sentence">
      <PageHead
        title={incident.summary}
        above={
          <>
            <StateBadge of={incident} />
            <span class="dotted">
              <span>Incident {incident.id}</span>
              <span>{words(incident.kind)}</span>
              <span>{incident.target}</span>
              <span>{formatMoment(incident.date)}</span>
              {incident.cost_ms > 0 && <b>{formatDelta(incident.cost_ms)} per step</b>}
            </span>
          </>
        }
      >
        <CopyButton
          label="Copy as Markdown"
          text={() => incidentMarkdown(incident, location.origin + location.pathname)}
        />
        {good && bad && (
          <a class="button" href={links.compare(good, bad)}>
            Compare the two builds
          </a>
        )}
        <a class="button" href={links.heatmap(incident.target, incident.suite)}>
          Heat map
        </a>
      </PageHead>
    </div>
  );
}

function Incident({ incident }: { incident: IncidentDetail }) {
  return (
    <>
      <Head incident={incident} />
      <div class="with-aside">
        <Section title="Explanation">
          <ExplanationFacts incident={incident} />
        </Section>
        <Section title="Triage">
          <TriagePanel incident={incident} />
        </Section>
      </div>
      {incident.findings.length > 0 && (
        <>
          <AffectedLayers incident={incident} />
          <Section title="Around the change">
            <ChangeCharts findings={incident.findings} />
          </Section>
          <Section title="Environment">
            <EnvironmentChanges
              changes={incident.explanation.environment_changes}
              labels={["Last good", "First bad"]}
            />
          </Section>
          <Reproducers findings={incident.findings} />
        </>
      )}
    </>
  );
}

export function IncidentView({ id }: { id: string }) {
  return <Loaded from={useApi<IncidentDetail>(`/incidents/${id}`)}>{(data) => <Incident incident={data} />}</Loaded>;
}
