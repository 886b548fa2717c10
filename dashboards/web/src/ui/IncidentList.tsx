import type { Incident } from "../api/types";
import { formatAge, formatCost, formatMoment, plural, words } from "../model/format";
import { links } from "../router";
import { StateBadge, stateTone } from "./badges";
import { Sentence } from "./Sentence";

export const UNRESOLVED = "open,acknowledged";

export function kindOf({ kind, cause }: Incident): string {
  return cause === "late" ? "late nightly" : words(kind);
}

function Figure({ incident }: { incident: Incident }) {
  const layers = incident.finding_count > 0 && plural(incident.finding_count, "layer");
  const costs = incident.cost_ms > 0;
  return (
    <div class={costs ? "figure" : "figure named"}>
      {costs ? formatCost(incident.cost_ms) : kindOf(incident)} <small>{costs ? "per step" : layers}</small>
    </div>
  );
}

export function IncidentCards({ incidents }: { incidents: Incident[] }) {
  return (
    <ul class="card incidents">
      {incidents.map((incident) => (
        <li key={incident.id} class={`incident ${stateTone(incident)}`}>
          <Figure incident={incident} />
          <div>
            <a href={links.incident(incident.id)}>
              <Sentence text={incident.summary} />
            </a>
            <div class="cluster muted">
              <StateBadge of={incident} />
              <span class="dotted">
                <b>{incident.target}</b>
                <span>{incident.suite}</span>
                <span title={formatMoment(incident.date)}>{formatAge(incident.date)}</span>
                {incident.note && <i>{incident.note}</i>}
              </span>
            </div>
          </div>
        </li>
      ))}
    </ul>
  );
}
