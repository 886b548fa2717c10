import { useLayoutEffect, useState } from "preact/hooks";
import { Observable, useObserved } from "../observable";
import { withQuery } from "../router";
import { asError, hasStatus, request } from "./client";
import type { Paged } from "./types";

export interface Resource<T> {
  data?: T; // while another query loads, the answer to the one before
  error?: Error;
  loading: boolean;
}

// Recent answers, shown at once while they are fetched again: the back button then finds the page as it was.
const CACHE_ENTRIES = 24;
const cache = new Map<string, unknown>();
const generation = new Observable(0);

function remember(key: string, data: unknown): void {
  cache.delete(key);
  cache.set(key, data);
  for (const oldest of [...cache.keys()].slice(0, -CACHE_ENTRIES)) cache.delete(oldest);
}

/** Fetches everything on the page again. */
export function refresh(): void {
  cache.clear();
  generation.set(generation.value + 1);
}

/** `progress` may be given what has arrived so far. */
type Load<T> = (signal: AbortSignal, progress: (data: T) => void) => Promise<T>;

/** `key` must name all that `load` depends on. A null key loads nothing. */
export function useLoaded<T>(key: string | null, load: Load<T>): Resource<T> {
  const [settled, setSettled] = useState<{ key?: string; data?: T; error?: Error }>({});
  const current = useObserved(generation);
  // Not useEffect, which would hold the request back until the empty page is painted.
  useLayoutEffect(() => {
    if (key === null) return;
    const controller = new AbortController();
    // Only where the page is still blank: a whole answer is never replaced by a part.
    const blank = !cache.has(key) && settled.data === undefined;
    const progress = (data: T) => blank && !controller.signal.aborted && setSettled({ key, data });
    load(controller.signal, progress).then(
      (data) => {
        if (controller.signal.aborted) return;
        remember(key, data);
        setSettled({ key, data });
      },
      (thrown: unknown) => {
        if (!controller.signal.aborted) setSettled({ key, error: asError(thrown) });
      },
    );
    return () => controller.abort();
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the key stands for `load`
  }, [key, current]);

  if (key === null) return { loading: false };
  if (settled.key === key) return { data: settled.data, error: settled.error, loading: false };
  const cached = cache.get(key) as T | undefined;
  return { data: cached ?? settled.data, loading: cached === undefined };
}

export function useApi<T>(path: string | null): Resource<T> {
  return useLoaded(path, (signal) => request<T>(path ?? "", { signal }));
}

type List<T> = { [K in keyof T]-?: NonNullable<T[K]> extends unknown[] ? K : never }[keyof T];

/** The field of an answer that is paged, or several. */
type ListField<T> = List<T> | List<T>[];

function pageLoader<T extends Paged>(path: string, list: ListField<T>, pages: number): Load<T> {
  return async (signal, progress) => {
    let joined = await request<T>(path, { signal });
    if (pages > 1 && joined.next !== null) progress(joined);
    for (let page = 1; page < pages && joined.next !== null; page++) {
      const more = await request<T>(withQuery(path, { cursor: joined.next }), { signal });
      joined = { ...joined, next: more.next };
      for (const field of Array.isArray(list) ? list : [list])
        joined = { ...joined, [field]: (joined[field] as unknown[] | undefined)?.concat(more[field]) };
    }
    return joined;
  };
}

/** The first `pages` pages of a list, for useLoaded. */
export function loadPages<T extends Paged>(path: string, list: ListField<T>, pages: number, signal: AbortSignal) {
  return pageLoader<T>(path, list, pages)(signal, () => undefined);
}

export function loadAll<T extends Paged>(path: string, list: ListField<T>, signal: AbortSignal): Promise<T> {
  return loadPages(path, list, Infinity, signal);
}

export interface PagedResource<T> extends Resource<T> {
  /** Present while the server has more pages. */
  more?: () => void;
}

/** The first `pages` pages of a list, joined in the field `list`. */
export function usePages<T extends Paged>(path: string | null, list: ListField<T>, pages = 1): PagedResource<T> {
  const [asked, setAsked] = useState({ path, pages });
  const wanted = Math.max(pages, asked.path === path ? asked.pages : 0);
  const resource = useLoaded(path && `${wanted} ${path}`, pageLoader<T>(path ?? "", list, wanted));
  // Doubling keeps the cost of fetching from the start again linear.
  return resource.data?.next ? { ...resource, more: () => setAsked({ path, pages: wanted * 2 }) } : resource;
}

/** For a view that a part of the list would mislead: it has no data until the last page is there. */
export function whole<T extends Paged>(resource: Resource<T>): Resource<T> {
  return resource.data?.next ? { loading: true } : resource;
}

/** A write, after which the page is fetched again. `patch` tells whether it succeeded. */
export function usePatch() {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  async function patch(path: string, body: object, ifMatch?: string | null): Promise<boolean> {
    setState({ busy: true });
    try {
      await request(path, { method: "PATCH", body, ifMatch });
    } catch (thrown) {
      const error = asError(thrown);
      setState({ busy: false, error });
      if (hasStatus(error, 401, 409, 412)) refresh(); // the page is out of date
      return false;
    }
    setState({ busy: false });
    refresh();
    return true;
  }
  return { ...state, patch };
}
