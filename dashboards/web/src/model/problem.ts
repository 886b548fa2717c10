// The dashboard knows no operation. What a key means comes from the server, in any answer with `problems`.
import type { ProblemFacts } from "../api/types";

// A key's facts never change, so they are kept for as long as the page lives.
const known = new Map<string, ProblemFacts>();

export function learnFacts(problems: Record<string, ProblemFacts>): void {
  for (const [key, facts] of Object.entries(problems)) known.set(key, facts);
}

export function hasFacts(key: string): boolean {
  return known.has(key);
}

export function teraflopsPerSecond(key: string, ms: number): number | null {
  const flops = known.get(key)?.flops;
  return flops === undefined ? null : flops / (ms * 1e9);
}

/** The operation's own parameters, such as its padding. */
export function parameters(key: string): [name: string, value: string][] {
  return Object.entries(known.get(key)?.values ?? {});
}

export interface Named {
  problem: string;
  layer?: string;
}

export interface Description {
  name: string; // the layer's, or else its shape
  direction: string;
  details: string;
}

export function describe({ problem, layer }: Named): Description {
  const { label = problem, direction = "", batch, dtype, layout } = known.get(problem) ?? {};
  const data = [batch && `n${batch}`, dtype, layout?.toUpperCase()].filter(Boolean).join(" ");
  const name = layer || label;
  return { name, direction, details: [name !== label && label, data].filter(Boolean).join(" · ") };
}

export function title(named: Named): string {
  const { name, direction } = describe(named);
  return `${name} ${direction}`.trim();
}

/** The title with what tells it from its namesakes in other suites. */
export function fullTitle(named: Named): string {
  const { details } = describe(named);
  return details ? `${title(named)} (${details})` : title(named);
}
