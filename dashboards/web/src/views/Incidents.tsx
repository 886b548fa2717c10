import { usePages } from "../api/resource";
import type { IncidentList } from "../api/types";
import { UNRESOLVED } from "../model/findings";
import { useParam, withQuery } from "../router";
import { BranchFilter, ParamSelect, ParamSwitch, TargetFilter, type Option } from "../ui/controls";
import { IncidentCards } from "../ui/IncidentList";
import { PageHead } from "../ui/layout";
import { Loaded, LoadMore } from "../ui/states";

const STATES: Option[] = [
  ["", "Open or acknowledged"],
  ["open", "Open"],
  ["acknowledged", "Acknowledged"],
  ["accepted", "Accepted"],
  ["false_alarm", "False alarm"],
  ["fixed", "Fixed"],
  ["all", "Any state"],
];

const ORDERS: Option[] = [
  ["", "Costliest"],
  ["date", "Newest"],
];

export function IncidentsView() {
  const state = useParam("state", UNRESOLVED);
  const query = {
    target: useParam("target"),
    branch: useParam("branch"),
    order: useParam("order"),
    state: state === "all" ? null : state,
  };
  const list = usePages<IncidentList>(withQuery("/incidents", query), "incidents");
  return (
    <>
      <PageHead title="Incidents" />
      <div class="filters">
        <TargetFilter />
        <BranchFilter target={query.target} none="All branches" />
        <ParamSelect label="State" param="state" options={STATES} />
        <ParamSwitch label="First" param="order" options={ORDERS} />
      </div>
      <Loaded from={list}>
        {({ incidents }) =>
          incidents.length > 0 ? (
            <IncidentCards incidents={incidents} />
          ) : (
            <p class="card muted">No incident matches these filters.</p>
          )
        }
      </Loaded>
      <LoadMore from={list} />
    </>
  );
}
