import { usePages, whole } from "../api/resource";
import type { IncidentList } from "../api/types";
import { byGravity, UNRESOLVED } from "../model/findings";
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

const SHOWN_AT_FIRST = 100;

export function IncidentsView() {
  const state = useParam("state", UNRESOLVED);
  const query = {
    target: useParam("target"),
    branch: useParam("branch"),
    order: useParam("order"),
    state: state === "all" ? null : state,
  };
  // The server orders by cost, which puts a wrong result last. The unresolved are few enough to sort here.
  const unresolved = UNRESOLVED.includes(state);
  const sorted = unresolved && !query.order;
  const path = withQuery("/incidents", { ...query, limit: sorted ? 500 : null });
  const pages = usePages<IncidentList>(path, "incidents", sorted ? Infinity : 1);
  const list = sorted ? whole(pages) : pages;
  const orders: Option[] = [
    ["", unresolved ? "Gravest" : "Costliest"],
    ["date", "Newest"],
  ];
  return (
    <>
      <PageHead title="Incidents" />
      <div class="filters">
        <TargetFilter />
        <BranchFilter target={query.target} none="All branches" />
        <ParamSelect label="State" param="state" options={STATES} />
        <ParamSwitch label="First" param="order" options={orders} />
      </div>
      <Loaded from={list}>
        {({ incidents }) =>
          incidents.length > 0 ? (
            <IncidentCards
              key={path}
              incidents={sorted ? [...incidents].sort(byGravity) : incidents}
              first={sorted ? SHOWN_AT_FIRST : Infinity}
            />
          ) : (
            <p class="card muted">No incident matches these filters.</p>
          )
        }
      </Loaded>
      <LoadMore from={list} />
    </>
  );
}
