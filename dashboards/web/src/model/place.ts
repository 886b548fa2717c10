// Where a run or a change stands in history, for the links that lead there.
import type { Finding, Incident, RunSummary } from "../api/types";
import { DAY, isoDate, seconds } from "../charts/axes";
import { links, type Where } from "../router";

const DAYS_AFTER = 14; // of a heat map's 30 nights

/** The tracked branch whose history the run is in, or was judged by. */
export function historyOf({ tracked, branch, baseline }: RunSummary): string | undefined {
  return tracked ? branch : (baseline.branch ?? (baseline.build === null ? undefined : "main"));
}

export function placeOfRun(run: RunSummary): Where {
  return { target: run.target, branch: historyOf(run), at: run.id, date: run.build.date };
}

export function placeOfFinding({ target, branch, first_bad_date: date }: Finding): Where {
  return { target, branch, date };
}

/** The nights up to a run's. Those of shards are dated by whichever came first. */
export function heatmapUntil(run: RunSummary): string {
  const { date } = run.build;
  return links.heatmap(placeOfRun(run), run.suite, run.partial ? isoDate(seconds(date) + DAY / 2) : date);
}

/** The nights around an incident's beginning, however long ago that is. */
export function heatmapAround({ target, branch, date }: Incident, suite: string): string {
  const until = seconds(date) + DAYS_AFTER * DAY;
  return links.heatmap({ target, branch, date }, suite, until < Date.now() / 1000 ? isoDate(until) : undefined);
}

/** The index of the night that an address selects, as Where describes it; -1 if it selects none. */
export function nightIn(nights: { run: string; date: string }[], at: string | null, date: string | null): number {
  const exact = nights.findIndex(({ run }) => run === at);
  if (exact >= 0 || !date) return exact;
  const distances = nights.map((night) => Math.abs(seconds(night.date) - seconds(date)));
  return distances.indexOf(Math.min(...distances));
}
