import { useState } from "preact/hooks";
import type { Incident } from "../../api/types";
import { formatCost } from "../../model/format";
import { heatmapAround } from "../../model/place";
import { Section } from "../../ui/layout";
import { MoreRows } from "../../ui/Table";
import { Absent } from "../../ui/values";

const FIRST_MODELS = 12;

/** What the incident costs each model that it touches, as things are now. */
export function ModelCosts({ incident }: { incident: Incident }) {
  const [shown, setShown] = useState(FIRST_MODELS);
  const models = [...incident.suites].sort((a, b) => b.cost_ms - a.cost_ms);
  if (models.length === 0) return null;
  return (
    <Section title="Models" actions={<small class="muted">What it costs each step now</small>}>
      <div class="card">
        <ul class="models">
          {models.slice(0, shown).map(({ suite, cost_ms: cost }) => (
            <li key={suite}>
              <a href={heatmapAround(incident, suite)}>{suite}</a>
              {cost > 0 ? <b class="numeric">{formatCost(cost)}</b> : <Absent />}
            </li>
          ))}
        </ul>
        {shown < models.length && (
          <MoreRows byItself={false} left={models.length - shown} onReached={() => setShown(Infinity)} />
        )}
      </div>
    </Section>
  );
}
