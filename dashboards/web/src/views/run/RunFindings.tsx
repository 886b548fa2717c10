import { useState } from "preact/hooks";
import { useApi } from "../../api/resource";
import type { Finding, FindingList, IncidentList, Run } from "../../api/types";
import { formatCount } from "../../model/format";
import { withQuery } from "../../router";
import { FindingLines, isInformation } from "../../ui/FindingLines";
import { IncidentCards } from "../../ui/IncidentList";
import { Section } from "../../ui/layout";
import { InlineError } from "../../ui/states";

const SHOWN = 5;

function byWeight(a: Finding, b: Finding): number {
  return Number(isInformation(a)) - Number(isInformation(b)) || b.cost_ms - a.cost_ms;
}

/** The incidents that began with the run's build, and the run's findings: folded where incidents sum them up. */
export function RunFindings({ run }: { run: Run }) {
  const [unfolded, setUnfolded] = useState(false);
  const list = useApi<FindingList>(withQuery("/findings", { run: run.id }));
  const recent = useApi<IncidentList>(withQuery("/incidents", { target: run.target, order: "date" }));
  const findings = [...(list.data?.findings ?? [])].sort(byWeight);
  const incidents = (recent.data?.incidents ?? [])
    .filter(({ suite, first_bad }) => run.branch === "main" && suite === run.suite && first_bad === run.build.label)
    .sort((a, b) => b.cost_ms - a.cost_ms);
  const shown = findings.slice(0, incidents.length > 0 ? 0 : SHOWN);
  const folded = findings.slice(shown.length);
  if (findings.length === 0 || recent.loading) return <InlineError error={list.error} />;
  return (
    <Section title="Findings">
      {incidents.length > 0 ? <IncidentCards incidents={incidents} /> : <FindingLines findings={shown} />}
      {folded.length > 0 && (
        <details onToggle={(event) => setUnfolded(event.currentTarget.open)}>
          <summary>
            {shown.length > 0 ? "More" : "Layer by layer"} ({list.data?.next && "the first "}
            {formatCount(folded.length)})
          </summary>
          {unfolded && <FindingLines findings={folded} />}
        </details>
      )}
    </Section>
  );
}
