import type { Confidence, Incident, KernelChange, Kind, State } from "../api/types";
import { plural, words } from "./format";
import { title } from "./problem";

/** A finding or an incident. */
export interface Judged {
  kind: Kind;
  state: State;
  confidence: Confidence;
  cost_ms: number;
}

export const UNRESOLVED = "open,acknowledged";

export function isUnresolved({ state }: Judged): boolean {
  return state === "open" || state === "acknowledged";
}

export function isInformation({ kind }: Judged): boolean {
  return kind === "speedup" || kind === "solver_change" || kind === "corrected";
}

// These cost no time, and an order by cost alone would put them last.
const BREAKAGES: Kind[] = ["wrong_result", "failure", "accuracy_loss", "wrong_candidate"];

export function isBreakage({ kind }: Judged): boolean {
  return BREAKAGES.includes(kind);
}

/** Sorts what needs a person first: unresolved, confirmed, broken, costly. A missing layer was most often taken out of its list. */
export function byGravity(a: Judged, b: Judged): number {
  const ranks = [
    (of: Judged) => Number(isInformation(of)),
    (of: Judged) => Number(!isUnresolved(of)),
    (of: Judged) => Number(of.confidence !== "confirmed"),
    (of: Judged) => (isBreakage(of) ? BREAKAGES.indexOf(of.kind) : BREAKAGES.length),
    (of: Judged) => Number(of.kind === "missing"),
    (of: Judged) => -of.cost_ms,
  ];
  for (const rank of ranks) if (rank(a) !== rank(b)) return rank(a) - rank(b);
  return 0;
}

/** A withdrawn incident has no findings to take a kind from. */
export function kindOf({ kind, cause, withdrawn }: Incident): string {
  return cause === "late" ? "late nightly" : words(withdrawn ? cause : kind);
}

/** Such as "in conv1 wgrad and 2 other layers, under the same solver". */
export function layersOf(change: KernelChange): string {
  const others = change.layers > 1 ? ` and ${plural(change.layers - 1, "other layer")}` : "";
  return `in ${title(change)}${others}, ${change.same_solver ? "under the same solver" : "with the new solver"}`;
}
