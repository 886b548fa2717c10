import type { ComponentChildren } from "preact";
import type { Explanation, IncidentDetail } from "../../api/types";
import { answerOf, evidenceOf } from "../../model/control";
import { plural, shortCommit } from "../../model/format";
import { links } from "../../router";
import { Badge } from "../../ui/badges";
import { Fact } from "../../ui/layout";
import { OutsideLink, SolverName } from "../../ui/values";

function BuildLink({ label, run }: { label: string | null; run: string | null }) {
  if (label === null) return <span class="muted">none</span>;
  return run === null ? <>{label}</> : <a href={links.run(run)}>{label}</a>;
}

const LINES_SHOWN = 4;

function Lines({ children }: { children: ComponentChildren[] }) {
  const lines = children.map((line, i) => <div key={i}>{line}</div>);
  if (lines.length <= LINES_SHOWN + 1) return <>{lines}</>;
  return (
    <>
      {lines.slice(0, LINES_SHOWN)}
      <details>
        <summary>{lines.length - LINES_SHOWN} more</summary>
        {lines.slice(LINES_SHOWN)}
      </details>
    </>
  );
}

function Environment({ changes }: { changes: Explanation["environment_changes"] }) {
  if (changes.length === 0) return <span class="muted">Nothing that was recorded differs.</span>;
  return (
    <Lines>
      {changes.map(({ name, before, after }) => (
        <>
          {name} <code>{before ?? "unset"}</code> → <code>{after ?? "unset"}</code>
        </>
      ))}
    </Lines>
  );
}

function OtherTargets({ targets }: { targets: Explanation["other_targets"] }) {
  if (targets.length === 0) return <span class="muted">No other target ran these problems on this branch.</span>;
  return (
    <Lines>
      {targets.map(({ target, affected, incident }) => (
        <div key={target} class="cluster">
          {incident ? <a href={links.incident(incident)}>{target}</a> : target}
          <Badge tone={affected ? "bad" : "good"}>{affected ? "affected too" : "not affected"}</Badge>
        </div>
      ))}
    </Lines>
  );
}

export function ExplanationFacts({ incident }: { incident: IncidentDetail }) {
  const { explanation, control } = incident;
  const { commit_range: commits, solver_transitions: transitions, traits, notes } = explanation;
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
      {control && (
        <Fact label="Control">
          <b>{answerOf(control)}</b>
          <div>{evidenceOf(control, incident.findings)}</div>
          <code class="muted">{control.library}</code>
        </Fact>
      )}
      {commits && (
        <Fact label="Commits">
          <OutsideLink to={commits.url}>
            <code>{`${shortCommit(commits.from)}..${shortCommit(commits.to)}`}</code>
          </OutsideLink>
        </Fact>
      )}
      {transitions.length > 0 && (
        <Fact label="Solvers">
          <Lines>
            {transitions.map(({ from, to, layers }) => (
              <>
                <span title={from.name}>{from.id || "unknown"}</span> → <SolverName solver={to} /> on{" "}
                {plural(layers, "layer")}
              </>
            ))}
          </Lines>
        </Fact>
      )}
      {traits.length > 0 && (
        <Fact label="Set apart by">
          <Lines>{traits}</Lines>
        </Fact>
      )}
      {incident.findings.length > 0 && (
        <>
          <Fact label="Environment">
            <Environment changes={explanation.environment_changes} />
          </Fact>
          <Fact label="Elsewhere">
            <OtherTargets targets={explanation.other_targets} />
          </Fact>
        </>
      )}
      {notes.length > 0 && (
        <Fact label="Notes">
          <Lines>{notes}</Lines>
        </Fact>
      )}
    </dl>
  );
}
