import type { Incident } from "../api/types";
import { formatAge, formatDelta, formatMoment, words } from "../model/format";
import { links } from "../router";
import { StateBadge, stateTone } from "./badges";

export const UNRESOLVED = "open,acknowledged";

export function IncidentCards({ incidents }: { incidents: Incident[] }) {
  return (
    <ul class="incidents">
      {incidents.map((incident) => (
        <li key={incident.id} class={`card incident ${stateTone(incident)}`}>
          <div>
            <a href={links.incident(incident.id)}>{incident.summary}</a>
            <div class="cluster muted">
              <StateBadge of={incident} />
              <span class="dotted">
                <span>{incident.target}</span>
                <span>{words(incident.kind)}</span>
                {incident.first_bad && <span>since build {incident.first_bad}</span>}
                <span title={formatMoment(incident.date)}>{formatAge(incident.date)}</span>
              </span>
            </div>
          </div>
          {incident.cost_ms > 0 && (
            <div class="cost">
              {formatDelta(incident.cost_ms)} <small>per step</small>
            </div>
          )}
        </li>
      ))}
    </ul>
  );
}
