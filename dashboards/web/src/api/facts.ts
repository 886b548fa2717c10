// The facts of 10,000 problems outweigh their results, so a long list asks only for those that it needs.
import { useLayoutEffect, useState } from "preact/hooks";
import { hasFacts } from "../model/problem";
import { asError, request } from "./client";

const LONGEST_QUERY = 6000; // proxies commonly refuse an address above 8 KB

function queriesFor(keys: string[]): string[] {
  const queries: string[] = [];
  for (const key of keys) {
    const [last, part] = [queries.at(-1), `problem=${encodeURIComponent(key)}`];
    if (last === undefined || last.length + part.length > LONGEST_QUERY) queries.push(part);
    else queries[queries.length - 1] = `${last}&${part}`;
  }
  return queries;
}

/** Draws the component again once model/problem knows these keys. */
export function useFacts(keys: string[]): { loading: boolean; error?: Error } {
  const missing = keys.filter((key) => !hasFacts(key));
  const wanted = missing.length > 0 ? JSON.stringify(missing) : null;
  const [settled, setSettled] = useState<{ wanted?: string; error?: Error }>({});
  useLayoutEffect(() => {
    if (wanted === null) return;
    const controller = new AbortController();
    const settle = (error?: Error) => controller.signal.aborted || setSettled({ wanted, error });
    const queries = queriesFor(JSON.parse(wanted) as string[]);
    Promise.all(queries.map((query) => request(`/problems?${query}`, { signal: controller.signal }))).then(
      () => settle(),
      (thrown: unknown) => settle(asError(thrown)),
    );
    return () => controller.abort();
  }, [wanted]);
  return settled.wanted === wanted ? { loading: false, error: settled.error } : { loading: wanted !== null };
}
