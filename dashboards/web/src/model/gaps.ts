// What a suite's verdict cannot say, since a run answers only for the problems that it holds.
import type { BuildSuite, BuildSummary, Incident, NightSuite } from "../api/types";

export interface Gaps {
  /** Layers that it used to run are missing, and their incident is unresolved. */
  lost?: boolean;
  /** The label of its build, where there is a newer one that it has not run. */
  older?: string;
}

export type ShownSuite = BuildSuite & Gaps;

// Suites that label their builds apart are still of one night.
const ONE_NIGHT_MS = 12 * 3_600_000;

type Dated = Pick<BuildSummary, "label" | "date">;

export function olderThan(own: Dated, newest: Dated): Gaps["older"] {
  const apart = Date.parse(newest.date) - Date.parse(own.date) > ONE_NIGHT_MS;
  return apart && own.label !== newest.label ? own.label : undefined;
}

const isLoss = ({ kind }: Incident) => kind === "missing";

function hasLost(losses: Incident[], suite: string, date: string): boolean {
  return losses.some((one) => Date.parse(one.date) <= Date.parse(date) && one.suites.some((of) => of.suite === suite));
}

/** `unresolved` are the incidents of the build's target and branch. */
export function buildWithGaps(build: BuildSummary, unresolved: Incident[]): BuildSummary {
  const losses = unresolved.filter(isLoss);
  const suites = build.suites.map((one): ShownSuite => ({ ...one, lost: hasLost(losses, one.suite, build.date) }));
  return { ...build, suites };
}

export function nightWithGaps(suites: NightSuite[], unresolved: Incident[]): (NightSuite & Gaps)[] {
  const losses = unresolved.filter(isLoss);
  const byDate = [...suites].sort((a, b) => Date.parse(a.date) - Date.parse(b.date));
  const newest = new Map(byDate.map((one) => [one.target, one]));
  return suites.map((one) => {
    const own = losses.filter(({ target, branch }) => target === one.target && branch === one.branch);
    return { ...one, lost: hasLost(own, one.suite, one.date), older: olderThan(one, newest.get(one.target) ?? one) };
  });
}
