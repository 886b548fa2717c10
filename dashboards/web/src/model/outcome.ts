// A verdict says only what is new. What a page shows beside a run or a build is how it stands.
import type { BuildSuite, RunSummary } from "../api/types";
import { formatCount, plural } from "./format";
import type { ShownSuite } from "./gaps";
import { faultCount } from "./results";

export type Tone = "good" | "warn" | "bad" | "plain";

type Standing = Pick<BuildSuite, "verdict" | "standing">;

export interface Outcome {
  tone: Tone;
  text: string;
}

const MOST_SHARDS_NAMED = 3;

const FAIL: Outcome = { tone: "bad", text: "fail" };

/** Green only where nothing is new, nothing stands, and no doubt holds. `base` is a pull request's. */
function outcome({ verdict, standing }: Standing, base: string | undefined, ...doubts: (Outcome | false)[]): Outcome {
  if (verdict === "fail") return FAIL;
  if (standing > 0 && base === undefined) return { tone: "bad", text: `${formatCount(standing)} still open` };
  if (verdict === "suspect") return { tone: "warn", text: "suspect" };
  // A pull request's own regression would have failed it, so these are not its doing.
  if (standing > 0) return { tone: "plain", text: `pass; ${formatCount(standing)} open on ${base}` };
  return doubts.find((doubt) => doubt !== false) ?? { tone: "good", text: "pass" };
}

/** The branch that a pull request's run was judged against; undefined for a run with a history of its own. */
export function baseOfRun({ tracked, baseline }: RunSummary): string | undefined {
  return tracked ? undefined : (baseline.branch ?? "main");
}

/** `incomplete` is for a run that was merged from shards, and lacks some. */
export function runOutcome(run: RunSummary, incomplete = false): Outcome {
  const faults = faultCount(run);
  return outcome(
    run,
    baseOfRun(run),
    faults > 0 && { tone: "warn", text: `${formatCount(faults)} wrong or failed` },
    incomplete && { tone: "warn", text: "incomplete" },
    run.excluded && { tone: "plain", text: "not judged" },
    run.baseline.compared === 0 && { tone: "plain", text: "no baseline" },
    !!run.base_unknown && { tone: "plain", text: "pass; base unknown" },
  );
}

/** Such as "shard 2/4", of those that have not arrived; empty if there is none. */
export function missingShards(suites: Pick<BuildSuite, "missing_shards">[]): string {
  const shards = [...new Set(suites.flatMap((suite) => suite.missing_shards ?? []))];
  if (shards.length > MOST_SHARDS_NAMED) return plural(shards.length, "shard");
  return shards.length === 0 ? "" : `shard${shards.length > 1 ? "s" : ""} ${shards.join(", ")}`;
}

/** Of one suite in a build, or of the whole build from all of its suites. */
export function buildOutcome(whole: Standing, suites: ShownSuite[], base?: string): Outcome {
  const missing = missingShards(suites);
  const failed = suites.reduce((sum, suite) => sum + suite.failed, 0);
  return outcome(
    whole,
    base,
    missing !== "" && { tone: "warn", text: `${missing} missing` },
    suites.some(({ lost }) => lost) && { tone: "warn", text: "layers missing" },
    failed > 0 && { tone: "plain", text: `${formatCount(failed)} not ok` },
    suites.some(({ complete }) => !complete) && { tone: "plain", text: "incomplete" },
    suites.some(({ older }) => older !== undefined) && { tone: "plain", text: "pass; older build" },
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
