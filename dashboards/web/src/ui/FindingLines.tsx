import { useState } from "preact/hooks";
import type { Finding } from "../api/types";
import { isInformation } from "../model/findings";
import { words } from "../model/format";
import { links } from "../router";
import { Badge, StateBadge } from "./badges";
import { Sentence } from "./Sentence";
import { MoreRows } from "./Table";

const BATCH = 100;

export function FindingLines({ findings, first = BATCH }: { findings: Finding[]; first?: number }) {
  const [shown, setShown] = useState(first);
  return (
    <ul class="card lines">
      {findings.slice(0, shown).map((finding, i) => (
        <li key={i}>
          {isInformation(finding) ? <Badge>{words(finding.kind)}</Badge> : <StateBadge of={finding} />}
          <span>
            <Sentence text={finding.summary} />
          </span>
          {finding.incident !== null && <a href={links.incident(finding.incident)}>Incident {finding.incident} →</a>}
        </li>
      ))}
      {shown < findings.length && (
        <li>
          <MoreRows
            byItself={false}
            left={findings.length - shown}
            onReached={() => setShown(Math.max(BATCH, shown * 2))}
          />
        </li>
      )}
    </ul>
  );
}
