import type { Finding } from "../api/types";
import { words } from "../model/format";
import { links } from "../router";
import { Badge, StateBadge } from "./badges";
import { Sentence } from "./Sentence";

export function isInformation({ kind }: Finding): boolean {
  return kind === "speedup" || kind === "solver_change" || kind === "corrected";
}

export function FindingLines({ findings }: { findings: Finding[] }) {
  return (
    <ul class="card lines">
      {findings.map((finding, i) => (
        <li key={i}>
          {isInformation(finding) ? <Badge>{words(finding.kind)}</Badge> : <StateBadge of={finding} />}
          <span>
            <Sentence text={finding.summary} />
          </span>
          {finding.incident !== null && <a href={links.incident(finding.incident)}>Incident {finding.incident} →</a>}
        </li>
      ))}
    </ul>
  );
}
