// The address bar holds the state of every view, so each has a link and the back button works.
import { useEffect, useRef, useState } from "preact/hooks";
import { Observable, useObserved } from "./observable";

export type Query = Record<string, string | number | readonly string[] | null | undefined>;

const address = new Observable(new URL(location.href));

/** The path with these parameters set. Empty ones are removed. */
export function withQuery(path: string, query: Query): string {
  const url = new URL(path, location.origin);
  for (const [name, value] of Object.entries(query)) {
    url.searchParams.delete(name);
    for (const item of [value ?? ""].flat()) if (item !== "") url.searchParams.append(name, String(item));
  }
  return url.pathname + url.search;
}

export function navigate(to: string, how: "push" | "replace" = "push"): void {
  const leaving = new URL(to, location.href).pathname !== location.pathname;
  if (how === "replace" || to === location.pathname + location.search) history.replaceState(null, "", to);
  else history.pushState(null, "", to);
  address.set(new URL(location.href));
  if (leaving) {
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }
}

export function setQuery(query: Query, how: "push" | "replace" = "push"): void {
  navigate(withQuery(location.pathname + location.search, query), how);
}

export function useAddress(): URL {
  return useObserved(address);
}

export function useParam(name: string, fallback = ""): string {
  return useAddress().searchParams.get(name) ?? fallback;
}

// Browsers limit how often the address may be replaced, and a held key would pass that.
const SETTLE_MS = 120;

/**
 * The reader's place in a chart, as parameters of the address. `move` shows at once and reaches the address when it
 * has settled; `leave` puts it there and opens `to`, so that Back returns to it.
 */
export function usePlace() {
  const { searchParams } = useAddress();
  const [pending, setPending] = useState<Record<string, string>>();
  const timer = useRef<number>();
  useEffect(() => () => clearTimeout(timer.current), []);
  function keep(place: Record<string, string>) {
    clearTimeout(timer.current);
    setQuery(place, "replace");
    setPending(undefined);
  }
  return {
    get: (name: string) => pending?.[name] ?? searchParams.get(name),
    move: (place: Record<string, string>) => {
      clearTimeout(timer.current);
      setPending(place);
      timer.current = setTimeout(() => keep(place), SETTLE_MS);
    },
    leave: (place: Record<string, string>, to: string) => {
      keep(place);
      navigate(to);
    },
  };
}

function followLink(event: MouseEvent): void {
  const link = (event.target as Element).closest("a");
  const modified = event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (!link || modified || link.target || link.hash || !link.getAttribute("href")?.startsWith("/")) return;
  event.preventDefault();
  navigate(link.pathname + link.search);
}

export function startRouter(): void {
  addEventListener("popstate", () => address.set(new URL(location.href)));
  document.addEventListener("click", followLink);
}

/** A history, and a night in it: that of run `at`, or the one nearest to `date` where the history lacks that run. */
export interface Where {
  target: string;
  branch?: string;
  at?: string;
  date?: string;
}

export const links = {
  incident: (id: number) => `/incidents/${id}`,
  run: (id: string, query: Query = {}): string => withQuery(`/runs/${encodeURIComponent(id)}`, query),
  runs: (target: string, suite?: string) => withQuery("/runs", { target, suite }),
  result: (run: string, problem: string): string => links.run(run, { q: problem, open: problem }),
  history: (where: Where, problem: string) => withQuery("/history", { ...where, problem }),
  heatmap: (where: Where, suite: string, until?: string) => withQuery("/heatmap", { ...where, suite, until }),
  /** A suite in the build of this run: its shards merged, if it has any. */
  model: (run: string): string => links.run(run, { shards: "all" }),
  night: (branch: string, target?: string) => withQuery("/", { target, branch }),
  builds: (target: string, branch?: string) => withQuery("/builds", { target, branch }),
  build: (target: string, label: string, { branch, date }: { branch?: string; date?: string } = {}) =>
    withQuery("/builds", { target, label, branch, date }),
  branch: (name: string) => withQuery("/branch", { name }),
  compare: (base: string | null, head: string) => withQuery("/compare", { base, head }),
};
