import { useState } from "preact/hooks";
import { loadAll, useLoaded, usePages } from "../../api/resource";
import type { FindingList, IncidentList, RunSummary } from "../../api/types";
import { byGravity, isUnresolved } from "../../model/findings";
import { formatCount } from "../../model/format";
import { withQuery } from "../../router";
import { FindingLines } from "../../ui/FindingLines";
import { IncidentCards } from "../../ui/IncidentList";
import { Section } from "../../ui/layout";
import { InlineError } from "../../ui/states";

const SHOWN = 5;

/** All the findings of some runs of one build, the gravest first. */
export function useFindings(runs: RunSummary[]) {
  const paths = runs.map(({ id }) => withQuery("/findings", { run: id }));
  const { data = [], error } = useLoaded(JSON.stringify(paths), async (signal) => {
    const lists = await Promise.all(paths.map((path) => loadAll<FindingList>(path, "findings", signal)));
    const byId = new Map(lists.flatMap(({ findings }) => findings).map((finding) => [finding.id, finding]));
    return [...byId.values()].sort(byGravity);
  });
  return { error, findings: data };
}

/** The incidents that the run raised or still shows, and its findings: folded where incidents sum them up. `parts` are the run itself, or the shards that it was merged from. */
export function RunFindings({ run, parts }: { run: RunSummary; parts: RunSummary[] }) {
  const [unfolded, setUnfolded] = useState(false);
  const { findings, error } = useFindings(parts);
  const own = new Set(findings.flatMap((finding) => finding.incident ?? []));
  const concerned = run.tracked && (own.size > 0 || run.standing > 0);
  const path = concerned
    ? withQuery("/incidents", { target: run.target, branch: run.branch, suite: run.suite, limit: 500 })
    : null;
  const known = usePages<IncidentList>(path, "incidents", Infinity);
  const incidents = (known.data?.incidents ?? [])
    .filter((one) => own.has(one.id) || (run.standing > 0 && isUnresolved(one) && one.confidence === "confirmed"))
    .sort(byGravity);
  const failure = <InlineError error={error ?? known.error} />;
  if (known.loading || findings.length + incidents.length === 0) return failure;
  return (
    <Section title="Findings">
      {failure}
      {incidents.length > 0 ? (
        <IncidentCards incidents={incidents} />
      ) : (
        <FindingLines findings={findings} first={SHOWN} />
      )}
      {incidents.length > 0 && findings.length > 0 && (
        <details onToggle={(event) => setUnfolded(event.currentTarget.open)}>
          <summary>Layer by layer ({formatCount(findings.length)})</summary>
          {unfolded && <FindingLines findings={findings} />}
        </details>
      )}
    </Section>
  );
}
