// What a run's page fetches. Each `id` is percent-encoded.
import { loadAll, loadPages, useLoaded } from "../../api/resource";
import type { Comparison, Run, RunList, RunSummary } from "../../api/types";
import { mergedComparison, mergedRun, shardsBeside } from "../../model/shards";
import { withQuery } from "../../router";

export interface RunPage {
  run: Run;
  shards: RunSummary[]; // of its suite in its build; none if it is no shard
  merged: boolean; // `run` stands for them all
}

export function useRunPage(id: string, pages: number, merge: boolean) {
  return useLoaded<RunPage>(JSON.stringify([id, `${pages}`, merge]), async (signal) => {
    const load = (encoded: string) => loadPages<Run>(`/runs/${encoded}`, "results", pages, signal);
    const sent = await load(id);
    if (!sent.partial || !sent.shard) return { run: { ...sent, shard: undefined }, shards: [], merged: false };
    const { target, suite, branch, build } = sent;
    const path = withQuery("/runs", { target, suite, branch, build: build.label, limit: 500 });
    const { runs } = await loadAll<RunList>(path, "runs", signal);
    // A run has its `shard` as it was sent, and the list as the server understood it.
    const run = { ...sent, shard: runs.find((one) => one.id === sent.id)?.shard };
    const shards = run.shard && !run.excluded ? shardsBeside(run, runs) : [];
    if (!merge || shards.length === 0) return { run, shards, merged: false };
    const parts = await Promise.all(
      shards.map(async (one) => ({ ...(one.id === run.id ? run : await load(encodeURIComponent(one.id))), ...one })),
    );
    return { run: mergedRun(run, parts), shards, merged: true };
  });
}

/** The run against its baseline. `page` may be yet to come. */
export function useComparison(id: string, pages: number, page: RunPage | undefined) {
  const heads = page?.merged && page.run.partial ? page.shards.map((one) => encodeURIComponent(one.id)) : [id];
  return useLoaded(JSON.stringify(["compare", heads, `${pages}`]), async (signal) => {
    const load = (head: string) =>
      loadPages<Comparison>(`/compare?head=${head}&brief=true`, ["layers", "steady"], pages, signal);
    const parts = await Promise.all(heads.map(load));
    return parts.length > 1 ? mergedComparison(parts) : parts[0];
  });
}
