import { useApi } from "../../api/resource";
import { useTargets } from "../../api/targets";
import type { Comparison, RunList, RunSummary } from "../../api/types";
import { formatDay } from "../../model/format";
import { setQuery, withQuery } from "../../router";
import { asOptions, Select, type Option } from "../../ui/controls";
import { coversBuilds, NOTHING, sideOf, type Selection, type Side } from "./selection";

function runOption(run: RunSummary, withSuite: boolean): Option {
  const parts = [
    run.build.label,
    formatDay(run.build.date),
    withSuite && run.suite,
    run.branch !== "main" && run.branch,
  ];
  const marks = [run.partial && !run.shard && " (partial)", run.excluded && " (excluded)"];
  return [run.id, parts.filter(Boolean).join(" · ") + marks.filter(Boolean).join("")];
}

/** One run stands for a build, or for a set of shards. The `shown` run is always among them. */
function choices(runs: RunSummary[], whole: boolean, shown?: RunSummary): RunSummary[] {
  const seen = new Set<string>();
  return runs.filter((run) => {
    if (whole && run !== shown && (run.excluded || (run.partial && !run.shard))) return false;
    const merged = whole || (run.shard && !run.excluded);
    const key = merged ? JSON.stringify([run.branch, run.build.label, !whole && run.build.commit]) : run.id;
    return !seen.has(key) && seen.add(key);
  });
}

/** Sets one side by run, build or target. The other side is pinned to what it shows. */
export function SidePicker({ side, shown, asked }: { side: Side; shown?: Comparison; asked: Selection }) {
  const targets = useTargets().data?.targets ?? [];
  const other = side === "base" ? "head" : "base";
  const whole = coversBuilds(asked);
  const run = shown?.[side];
  const target = run?.target ?? asked[`${side}_target`] ?? asked["target"] ?? "";
  const path = target ? withQuery("/runs", { target, suite: run?.suite, limit: 200 }) : null;
  const listed = (useApi<RunList>(path).data?.runs ?? []).filter(({ id }) => id !== run?.id);
  const runs = choices(run ? [run, ...listed] : listed, whole, run).sort(
    (a, b) => Date.parse(b.build.date) - Date.parse(a.build.date),
  );
  const cleared = { [side]: null, [`${side}_target`]: null, [`${side}_build`]: null, [`${side}_branch`]: null };
  const pinned = shown ? { ...NOTHING, ...sideOf(other, shown[other], whole) } : { ...asked, ...cleared };

  function chooseTarget(name: string) {
    const suite = whole ? undefined : shown?.[other].suite;
    const shared = targets.some((known) => known.name === name && suite && known.suites.includes(suite));
    setQuery({ ...pinned, [`${side}_target`]: name, suite: shared ? suite : null });
  }
  function chooseRun(id: string) {
    const chosen = runs.find((one) => one.id === id);
    if (chosen) setQuery({ ...pinned, ...sideOf(side, chosen, whole) });
  }

  const label = side === "base" ? "Base" : "Head";
  const names = asOptions(targets.map(({ name }) => name));
  return (
    <div class="filters">
      <Select label={`${label} target`} value={target} options={names} onChange={chooseTarget} />
      <Select
        label={`${label} ${whole ? "build" : "run"}`}
        value={run?.id ?? ""}
        options={runs.map((one) => runOption(one, !run && !whole))}
        onChange={chooseRun}
      />
    </div>
  );
}
