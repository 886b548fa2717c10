import type { Incident, NightSuite } from "../../api/types";
import { formatCount, plural } from "../../model/format";
import { missingShards, type Outcome } from "../../model/outcome";

/** The gravest thing that holds, of the unresolved incidents and the suites that are not retired. */
export function headline(incidents: Incident[], suites: NightSuite[]): Outcome {
  const fresh = incidents.filter((incident) => incident.state === "open");
  const confirmed = fresh.filter((incident) => incident.confidence === "confirmed").length;
  const late = suites.filter((suite) => suite.late).length;
  const failing = suites.filter(({ standing, faulty }) => standing > 0 || faulty).length;
  const partial = suites.filter(({ complete }) => !complete).length;
  const [lacking, ...others] = new Set(suites.filter((suite) => suite.missing_shards).map(({ target }) => target));
  const shards = missingShards(suites.filter(({ target }) => target === lacking));
  const warn = (text: string): Outcome => ({ tone: "warn", text });
  if (confirmed > 0)
    return { tone: "bad", text: `${plural(confirmed, "incident")} need${confirmed > 1 ? "" : "s"} a look` };
  if (late > 0) return warn(`${plural(late, "suite")} did not report on time`);
  if (others.length > 0) return warn(`Shards have not arrived on ${others.length + 1} targets`);
  if (shards) return warn(`The night of ${lacking} lacks ${shards}`);
  if (fresh.length > 0) return warn(`${plural(fresh.length, "suspected incident")}, none confirmed`);
  if (partial > 0) return warn(`${plural(partial, "suite")} ran only in part`);
  if (incidents.length > 0) return warn(`Nothing new; ${formatCount(incidents.length)} acknowledged`);
  if (failing > 0) return warn(`No open incident, but ${plural(failing, "suite")} with wrong or failed results`);
  return { tone: "good", text: "All clear" };
}
