import { UNRESOLVED } from "../model/findings";
import { buildWithGaps } from "../model/gaps";
import { withQuery } from "../router";
import { loadAll, useLoaded, usePages, type PagedResource } from "./resource";
import type { BuildList, Incident, IncidentList } from "./types";

export async function loadUnresolved(target: string, branch: string, signal: AbortSignal): Promise<Incident[]> {
  const path = withQuery("/incidents", { target, branch, state: UNRESOLVED, limit: 500 });
  return (await loadAll<IncidentList>(path, "incidents", signal)).incidents;
}

interface Query {
  target: string;
  branch: string;
  label?: string;
  limit?: number;
}

/** A target's builds, with the suites that have lost layers marked. */
export function useBuilds(query: Query, pages = 1): PagedResource<BuildList> {
  const { target, branch } = query;
  const list = usePages<BuildList>(withQuery("/builds", { ...query }), "builds", pages);
  const open = useLoaded(JSON.stringify(["unresolved", target, branch]), (signal) =>
    loadUnresolved(target, branch, signal),
  );
  const [listed, unresolved] = [list.data, open.data];
  return {
    ...list,
    data: listed && unresolved && { ...listed, builds: listed.builds.map((one) => buildWithGaps(one, unresolved)) },
    error: list.error ?? open.error,
    loading: list.loading || open.loading,
  };
}
