// An incident's twins are the same event on other targets or, of a late nightly, in the target's other suites.
import type { Incident, Twin } from "../api/types";
import { plural } from "./format";

const MOST_TARGETS_NAMED = 3;

export function twinName(twin: Twin, of: Incident): string {
  return of.cause === "late" ? `${twin.suite} on ${twin.target}` : twin.target;
}

/** Such as "also on mi300x, h100", of the twins that are not fixed; empty if there is none. */
export function twinsText({ twins, target }: Incident): string {
  const lasting = twins.filter(({ state }) => state !== "fixed");
  const suites = lasting.filter((twin) => twin.target === target).length;
  const targets = [...new Set(lasting.map((twin) => twin.target))].filter((other) => other !== target);
  const named = targets.length > MOST_TARGETS_NAMED ? plural(targets.length, "other target") : targets.join(", ");
  const places = [suites > 0 && `in ${plural(suites, "other suite")}`, named && `on ${named}`].filter(Boolean);
  return places.length > 0 ? `also ${places.join(" and ")}` : "";
}

/** The first incident of each event. */
export function withoutTwins(incidents: Incident[]): Incident[] {
  const told = new Set<number>();
  return incidents.filter(({ id, twins }) => {
    if (told.has(id)) return false;
    for (const twin of twins) told.add(twin.id);
    return true;
  });
}
