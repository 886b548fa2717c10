// The parameters that name the two sides, which the address and the API share.
import type { Comparison, RunSummary } from "../../api/types";

export type Side = "base" | "head";
export type Selection = Record<string, string | null | undefined>;

const OF_A_SIDE = ["", "_target", "_build", "_branch"];

export const SELECTORS = ["target", "suite", "branch", ...OF_A_SIDE.flatMap((part) => [`base${part}`, `head${part}`])];

export const NOTHING: Selection = Object.fromEntries(SELECTORS.map((name) => [name, null]));

/** Whether the sides are whole builds, with every suite. */
export function coversBuilds(asked: Selection): boolean {
  return !asked["base"] && !asked["head"] && !asked["suite"];
}

/** A side as that run, or as its whole build. */
export function sideOf(side: Side, run: RunSummary, whole: boolean): Selection {
  if (!whole) return { [side]: run.id };
  return { [`${side}_target`]: run.target, [`${side}_build`]: run.build.label, [`${side}_branch`]: run.branch };
}

export function bothSides({ base, head }: Pick<Comparison, Side>, whole: boolean): Selection {
  return { ...NOTHING, ...sideOf("base", base, whole), ...sideOf("head", head, whole) };
}
