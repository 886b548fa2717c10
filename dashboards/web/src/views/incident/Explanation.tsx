import type { Explanation, IncidentDetail } from "../../api/types";
import { plural } from "../../model/format";
import { links } from "../../router";
import { Badge } from "../../ui/badges";
import { Fact } from "../../ui/layout";
import { OutsideLink, SolverName } from "../../ui/values";

function BuildLink({ label, run }: { label: string | null; run: string | null }) {
  if (label === null) return <span class="muted">none</span>;
  return run === null ? <>{label}</> : <a href={links.run(run)}>{label}</a>;
}

function shortCommit(commit: string): string {
  return /^[0-9a-f]{40,}$/.test(commit) ? commit.slice(0, 12) : commit;
}

function OtherTargets({ targets }: { targets: Explanation["other_targets"] }) {
  if (targets.length === 0) return <span class="muted">No other target ran these problems.</span>;
  return (
    <>
      {targets.map(({ target, affected, incident }) => (
        <div key={target} class="cluster">
          {incident ? <a href={links.incident(incident)}>{target}</a> : target}
          <Badge tone={affected ? "bad" : "good"}>{affected ? "affected too" : "not affected"}</Badge>
        </div>
      ))}
    </>
  );
}

export function ExplanationFacts({ incident }: { incident: IncidentDetail }) {
  const { explanation } = incident;
  const { commit_range: commits, solver_transitions: transitions, traits, notes } = explanation;
  const lines = (texts: string[]) => texts.map((text) => <div key={text}>{text}</div>);
  return (
    <dl class="card facts">
      <Fact label="Builds">
        last good <BuildLink label={incident.last_good} run={explanation.last_good_run} />
        {incident.first_bad && (
          <>
            , first bad <BuildLink label={incident.first_bad} run={explanation.first_bad_run} />
          </>
        )}
        {incident.fixed_in && `, fixed in ${incident.fixed_in}`}
      </Fact>
      {commits && (
        <Fact label="Commits">
          <OutsideLink to={commits.url}>
            <code>{`${shortCommit(commits.from)}..${shortCommit(commits.to)}`}</code>
          </OutsideLink>
        </Fact>
      )}
      {transitions.length > 0 && (
        <Fact label="Solvers">
          {transitions.map(({ from, to, layers }, i) => (
            <div key={i}>
              <span title={from?.name}>{from?.id ?? "none"}</span> → <SolverName solver={to} /> on{" "}
              {plural(layers, "layer")}
            </div>
          ))}
        </Fact>
      )}
      {traits.length > 0 && <Fact label="Set apart by">{lines(traits)}</Fact>}
      {incident.findings.length > 0 && (
        <Fact label="Elsewhere">
          <OtherTargets targets={explanation.other_targets} />
        </Fact>
      )}
      <Fact label="Suite">
        <a href={links.runs(incident.target, incident.suite)}>{incident.suite}</a>
      </Fact>
      {notes.length > 0 && <Fact label="Notes">{lines(notes)}</Fact>}
    </dl>
  );
}
