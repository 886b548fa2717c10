// Every badge has a sign and a word, so that colour is never the only signal.
import type { ComponentChildren } from "preact";
import type { Confidence, RunSummary, State, Status } from "../api/types";
import { formatCount, words } from "../model/format";
import { runOutcome, type Outcome, type Tone } from "../model/outcome";
import { isFault } from "../model/results";
import { links } from "../router";

export const SIGNS: Record<Tone, string> = { good: "✓", warn: "!", bad: "✕", plain: "" };

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`}>
      {SIGNS[tone] && <span aria-hidden="true">{SIGNS[tone]}</span>}
      {children}
    </span>
  );
}

export function OutcomeBadge({ of }: { of: Outcome }) {
  return <Badge tone={of.tone}>{of.text}</Badge>;
}

export function BranchBadge({ branch, tracked }: { branch: string; tracked: boolean }) {
  if (branch === "main") return null;
  return (
    <a href={tracked ? links.night(branch) : links.branch(branch)}>
      <Badge>branch {branch}</Badge>
    </a>
  );
}

export function StatusBadge({ status, count }: { status: Status; count?: number }) {
  const text = `${count === undefined ? "" : `${formatCount(count)} `}${words(status)}`;
  if (status === "ok") return <span class="muted">{text}</span>;
  return <Badge tone={isFault(status) ? "bad" : "plain"}>{text}</Badge>;
}

export function StatusCounts({ run }: { run: RunSummary }) {
  const counts = (Object.entries(run.statuses) as [Status, number][]).filter(([, count]) => count > 0);
  return (
    <span class="cluster">
      {counts.map(([status, count]) => (
        <StatusBadge key={status} status={status} count={count} />
      ))}
    </span>
  );
}

export function RunBadges({ run, incomplete }: { run: RunSummary; incomplete?: boolean }) {
  return (
    <span class="cluster">
      <OutcomeBadge of={runOutcome(run, incomplete)} />
      <BranchBadge branch={run.branch} tracked={run.tracked} />
      {run.retest && <Badge>retest</Badge>}
      {run.shard ? (
        <Badge>{`shard ${run.shard.index}/${run.shard.count}`}</Badge>
      ) : (
        run.partial && <Badge>partial</Badge>
      )}
      {run.excluded && <Badge>excluded</Badge>}
    </span>
  );
}

interface Judged {
  state: State;
  confidence: Confidence;
}

export function stateTone({ state, confidence }: Judged): Tone {
  if (state === "open") return confidence === "confirmed" ? "bad" : "warn";
  if (state === "acknowledged") return "warn";
  return state === "fixed" ? "good" : "plain";
}

export function StateBadge({ of }: { of: Judged }) {
  const suspected = of.state === "open" && of.confidence === "suspected";
  return <Badge tone={stateTone(of)}>{suspected ? "suspected" : words(of.state)}</Badge>;
}
