// The shards of a suite in one build, merged as if they were one run.
import type { Comparison, Run, RunSummary, Status, Verdict } from "../api/types";

const NIGHT_MS = 20 * 3_600_000;
const WORST_FIRST: Verdict[] = ["fail", "suspect", "pass"];

/** A label may stay for several nights or, on a branch, for several commits. */
export function isOfBuild(run: RunSummary, { build }: RunSummary): boolean {
  const near = Math.abs(Date.parse(run.build.date) - Date.parse(build.date)) < NIGHT_MS;
  return near && !run.excluded && run.build.label === build.label && run.build.commit === build.commit;
}

/** The newest run of each shard that makes a whole with `run`, by index. Just `run` if it is no shard. */
export function shardsBeside(run: RunSummary, newestFirst: RunSummary[]): RunSummary[] {
  if (!run.shard) return [run];
  const byIndex = new Map<number, RunSummary>();
  for (const other of [...newestFirst, run]) {
    const { shard } = other;
    if (shard?.count !== run.shard.count || other.suite !== run.suite || !isOfBuild(other, run)) continue;
    if (!byIndex.has(shard.index)) byIndex.set(shard.index, other);
  }
  return [...byIndex].sort(([a], [b]) => a - b).map(([, shard]) => shard);
}

/** Such as "2/4". */
export function absentShards(shards: RunSummary[]): string[] {
  const count = shards[0]?.shard?.count ?? 0;
  const present = new Set(shards.map(({ shard }) => shard?.index));
  return Array.from({ length: count }, (_, index) => (present.has(index) ? [] : `${index}/${count}`)).flat();
}

function mergedPick(parts: RunSummary[]): RunSummary["pick"] {
  const picks = parts.flatMap(({ pick }) => pick ?? []);
  const sum = (of: (pick: (typeof picks)[number]) => number) => picks.reduce((all, pick) => all + of(pick), 0);
  const problems = sum((pick) => pick.problems);
  if (problems === 0) return undefined;
  const ratio = Math.exp(sum((pick) => pick.problems * Math.log(pick.ratio)) / problems);
  return { ratio, problems, wrong_candidates: sum((pick) => pick.wrong_candidates) };
}

/** `run` with the figures of all `parts`, which hold different problems. */
export function mergedSummary<T extends RunSummary>(run: T, parts: RunSummary[]): T {
  const sum = (of: (part: RunSummary) => number) => parts.reduce((all, part) => all + of(part), 0);
  const statuses = [...new Set(parts.flatMap((part) => Object.keys(part.statuses) as Status[]))];
  return {
    ...run,
    verdict: WORST_FIRST.find((verdict) => parts.some((part) => part.verdict === verdict)),
    standing: sum((part) => part.standing),
    total_ms: sum((part) => part.total_ms),
    statuses: Object.fromEntries(statuses.map((status) => [status, sum((part) => part.statuses[status] ?? 0)])),
    pick: mergedPick(parts),
    baseline: {
      ...(parts.find(({ baseline }) => baseline.build !== null) ?? run).baseline,
      compared: sum(({ baseline }) => baseline.compared),
      results: sum(({ baseline }) => baseline.results),
    },
  };
}

export function mergedRun(run: Run, parts: Run[]): Run {
  return {
    ...mergedSummary(run, parts),
    shard: undefined,
    partial: absentShards(parts).length > 0,
    results: parts.flatMap(({ results }) => results),
    next: parts.find(({ next }) => next !== null)?.next ?? null,
  };
}

/** The server merges only a complete set, so each shard of another has a comparison of its own, with one base. */
export function mergedComparison(parts: Comparison[]): Comparison | undefined {
  const layers = parts.flatMap((part) => part.layers).sort((a, b) => Number(!!a.head) - Number(!!b.head));
  const steady = parts.flatMap((part) => part.steady ?? []);
  const present = new Set(steady.map(({ problem }) => problem));
  return (
    parts[0] && {
      ...parts[0],
      base_ms: parts.reduce((sum, part) => sum + part.base_ms, 0),
      head_ms: parts.reduce((sum, part) => sum + part.head_ms, 0),
      layers: [...new Map(layers.map((layer) => [layer.problem, layer])).values()].filter(
        ({ problem }) => !present.has(problem),
      ),
      steady,
      next: parts.find(({ next }) => next !== null)?.next ?? null,
    }
  );
}
