import { read, send } from "../../api/client";
import { useLoaded, usePages } from "../../api/resource";
import type { FindingList, IncidentDetail } from "../../api/types";
import { kindOf } from "../../model/findings";
import { formatCost, formatMoment } from "../../model/format";
import { incidentMarkdown } from "../../model/markdown";
import { heatmapAround } from "../../model/place";
import { links, useParam, withQuery } from "../../router";
import { Badge, BranchBadge, StateBadge } from "../../ui/badges";
import { CopyButton } from "../../ui/copy";
import { PageHead, Section } from "../../ui/layout";
import { Sentence } from "../../ui/Sentence";
import { Loaded, LoadMore } from "../../ui/states";
import { ChangeCharts } from "./ChangeCharts";
import { ExplanationFacts } from "./Explanation";
import { FindingsTable } from "./FindingsTable";
import { KernelChanges } from "./KernelChanges";
import { ModelCosts } from "./ModelCosts";
import { Reproducers } from "./Reproducers";
import { TriagePanel, type Tagged } from "./Triage";
import { Twins } from "./Twins";

function AffectedLayers({ incident }: { incident: IncidentDetail }) {
  const cut = incident.findings.length < incident.finding_count;
  const path = cut ? withQuery("/findings", { incident: incident.id, limit: 1000, facts: "true" }) : null;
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

function Head({ incident }: { incident: IncidentDetail }) {
  const { last_good_run: good, first_bad_run: bad } = incident.explanation;
  const tool = useParam("tool");
  return (
    <div class="sentence">
      <PageHead
        title={incident.summary}
        heading={<Sentence text={incident.summary} />}
        above={
          <>
            {incident.withdrawn ? <Badge>withdrawn</Badge> : <StateBadge of={incident} />}
            <BranchBadge branch={incident.branch} tracked />
            <span class="dotted">
              <span>Incident {incident.id}</span>
              <span>{kindOf(incident)}</span>
              <a href={links.builds(incident.target, incident.branch)}>{incident.target}</a>
              <span>{formatMoment(incident.date)}</span>
              {incident.cost_ms > 0 && <b>{formatCost(incident.cost_ms)} per step</b>}
            </span>
          </>
        }
      >
        <CopyButton
          label="Copy as Markdown"
          text={() => incidentMarkdown(incident, location.origin + location.pathname, tool)}
        />
        {good && bad && (
          <a class="button" href={links.compare(good, bad)}>
            Compare the two builds
          </a>
        )}
        <a class="button" href={heatmapAround(incident, incident.suite)}>
          Heat map
        </a>
      </PageHead>
    </div>
  );
}

function Incident({ incident, etag }: Tagged) {
  return (
    <>
      <Head incident={incident} />
      {incident.withdrawn && (
        <p class="card">A run was excluded or arrived late, and the findings of this incident no longer hold.</p>
      )}
      <div class="with-aside">
        <Section title="Explanation">
          <ExplanationFacts incident={incident} />
        </Section>
        <Section title="Triage">
          <TriagePanel incident={incident} etag={etag} />
        </Section>
      </div>
      <Twins incident={incident} />
      <ModelCosts incident={incident} />
      {incident.findings.length > 0 && (
        <>
          <Section title="Around the change">
            <ChangeCharts incident={incident} />
          </Section>
          <KernelChanges changes={incident.explanation.kernel_changes} />
          <AffectedLayers incident={incident} />
          <Reproducers findings={incident.findings} />
        </>
      )}
    </>
  );
}

export function IncidentView({ id }: { id: string }) {
  const path = `/incidents/${id}?facts=true`;
  const tagged = useLoaded<Tagged>(path, async (signal) => {
    const response = await send(path, { signal });
    return { incident: await read<IncidentDetail>(response), etag: response.headers.get("ETag") };
  });
  return <Loaded from={tagged}>{(data) => <Incident {...data} />}</Loaded>;
}
