// A verdict says only what is new. What a page shows beside a run or a build is how it stands.
import type { BuildSuite, RunSummary } from "../api/types";
import { formatCount } from "./format";
import { faultCount } from "./results";

export type Tone = "good" | "warn" | "bad" | "plain";

type Standing = Pick<BuildSuite, "verdict" | "standing">;

export interface Outcome {
  tone: Tone;
  text: string;
}

const FAIL: Outcome = { tone: "bad", text: "fail" };

/** Green only where nothing is new, nothing stands, and no doubt holds. */
function outcome({ verdict, standing }: Standing, branch: string, ...doubts: (Outcome | false)[]): Outcome {
  if (verdict === "fail") return FAIL;
  if (standing > 0 && branch === "main") return { tone: "bad", text: `${formatCount(standing)} still open` };
  if (verdict === "suspect") return { tone: "warn", text: "suspect" };
  // A branch's own regression would have failed it, so these are not its doing.
  if (standing > 0) return { tone: "plain", text: `pass; ${formatCount(standing)} open on main` };
  return doubts.find((doubt) => doubt !== false) ?? { tone: "good", text: "pass" };
}

export function runOutcome(run: RunSummary): Outcome {
  const faults = faultCount(run);
  return outcome(
    run,
    run.branch,
    faults > 0 && { tone: "warn", text: `${formatCount(faults)} wrong or failed` },
    run.excluded && { tone: "plain", text: "not judged" },
    run.baseline.compared === 0 && { tone: "plain", text: "no baseline" },
  );
}

/** Of one suite in a build, or of the whole build from all of its suites. */
export function buildOutcome(whole: Standing, suites: BuildSuite[], branch = "main"): Outcome {
  const failed = suites.reduce((sum, suite) => sum + suite.failed, 0);
  return outcome(
    whole,
    branch,
    failed > 0 && { tone: "plain", text: `${formatCount(failed)} not ok` },
    suites.some(({ complete }) => !complete) && { tone: "plain", text: "incomplete" },
    suites.every(({ change }) => change === null) && { tone: "plain", text: "no baseline" },
  );
}

const TONES: Tone[] = ["bad", "warn", "plain", "good"];

/** Lower is worse. A new failure comes before what has stood for a while. */
export function rankOf(of: Outcome): number {
  return of === FAIL ? -1 : TONES.indexOf(of.tone);
}

export function ratioOf({ change }: Pick<BuildSuite, "change">): number | null {
  return change === null ? null : 1 + change;
}

/**
 * A suite's step times, oldest first, from its entries newest first. Each earlier time follows from the like-for-like
 * change, so that a layer which comes, goes or fails moves nothing.
 */
export function trendOf(entries: BuildSuite[]): number[] {
  const times = [entries[0]?.step_ms ?? 0];
  for (const entry of entries.slice(0, -1)) times.unshift((times[0] ?? 0) / (ratioOf(entry) ?? 1));
  return times;
}
