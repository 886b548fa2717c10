import { useState } from "preact/hooks";
import type { Incident } from "../api/types";
import { kindOf } from "../model/findings";
import { formatAge, formatCost, formatMoment, plural } from "../model/format";
import { twinsText } from "../model/twins";
import { links } from "../router";
import { StateBadge, stateTone } from "./badges";
import { Sentence } from "./Sentence";
import { MoreRows } from "./Table";

function Figure({ incident }: { incident: Incident }) {
  const layers = incident.finding_count > 0 && plural(incident.finding_count, "layer");
  const costs = incident.cost_ms > 0;
  return (
    <div class={costs ? "figure" : "figure named"}>
      {costs ? formatCost(incident.cost_ms) : kindOf(incident)}{" "}
      <small>{costs ? `per step${incident.suites.length > 1 ? ", at most" : ""}` : layers}</small>
    </div>
  );
}

const BATCH = 100;

export function IncidentCards({ incidents, first = Infinity }: { incidents: Incident[]; first?: number }) {
  const [shown, setShown] = useState(first);
  return (
    <ul class="card incidents">
      {incidents.slice(0, shown).map((incident) => (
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
                {incident.branch !== "main" && <b>branch {incident.branch}</b>}
                {twinsText(incident) && <b>{twinsText(incident)}</b>}
                <span>{incident.suites.length > 1 ? plural(incident.suites.length, "model") : incident.suite}</span>
                <span title={formatMoment(incident.date)}>{formatAge(incident.date)}</span>
                {incident.note && <i>{incident.note}</i>}
              </span>
            </div>
          </div>
        </li>
      ))}
      {shown < incidents.length && (
        <li>
          <MoreRows byItself={false} left={incidents.length - shown} onReached={() => setShown(shown + BATCH)} />
        </li>
      )}
    </ul>
  );
}
