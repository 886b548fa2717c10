import { hasStatus } from "../../api/client";
import { useApi, usePages, whole } from "../../api/resource";
import { useTargets } from "../../api/targets";
import type { ComparedLayer, Comparison, RunList, RunSummary, TargetList } from "../../api/types";
import { RatioBar } from "../../charts/RatioBar";
import { formatCount, formatDay, formatDelta, formatTime, plural } from "../../model/format";
import { leftOutOf } from "../../model/results";
import { links, setQuery, useAddress, withQuery } from "../../router";
import { Badge } from "../../ui/badges";
import { asOptions, Select, type Option } from "../../ui/controls";
import { EnvironmentChanges, environmentChanges } from "../../ui/EnvironmentChanges";
import { PageHead, Stat } from "../../ui/layout";
import { Loaded, NoRuns, Notice } from "../../ui/states";
import { Change } from "../../ui/values";
import { ComparedLayers, solverChanged, statusChanged, type Side } from "./ComparedLayers";

type Targets = TargetList["targets"];
type Selection = Record<string, string | null | undefined>;

const SELECTORS = ["base", "head", "base_target", "head_target", "base_build", "head_build", "target", "suite"];

function SideNote({ run }: { run: RunSummary }) {
  return (
    <>
      <a href={links.run(run.id)}>build {run.build.label}</a> {run.excluded && <Badge tone="warn">excluded</Badge>}{" "}
      {run.partial && <Badge>partial</Badge>}
    </>
  );
}

function Totals({ comparison }: { comparison: Comparison }) {
  const { base, head, base_ms, head_ms, layers } = comparison;
  const changes = environmentChanges(base.environment, head.environment);
  const count = (test: (layer: ComparedLayer) => boolean) => formatCount(layers.filter(test).length);
  const among = `of ${plural(layers.length, "layer")}`;
  const leftOut = leftOutOf(comparison);
  return (
    <>
      <div class="card stack">
        <dl class="stats">
          <Stat label="Base" note={<SideNote run={base} />}>
            {formatTime(base_ms)}
          </Stat>
          <Stat label="Head" note={<SideNote run={head} />}>
            {formatTime(head_ms)}
          </Stat>
          <Stat
            label="Change"
            note={base_ms > 0 ? `${formatDelta(head_ms - base_ms)} per step` : "no layer is ok in both"}
          >
            <Change ratio={base_ms > 0 ? head_ms / base_ms : null} />
          </Stat>
          <Stat label="Solver changed" note={among}>
            {count(solverChanged)}
          </Stat>
          <Stat label="Status changed" note={among}>
            {count(statusChanged)}
          </Stat>
        </dl>
        {leftOut && (
          <p class="caveat">
            The totals cover the {count(({ ratio }) => ratio !== null)} {among} that are ok in both runs. Left out:{" "}
            {leftOut}.
          </p>
        )}
        <RatioBar ratios={layers.flatMap(({ ratio }) => ratio ?? [])} />
      </div>
      {changes.length > 0 && (
        <details>
          <summary>{plural(changes.length, "difference")} in the environment</summary>
          <EnvironmentChanges changes={changes} />
        </details>
      )}
    </>
  );
}

function runOption(run: RunSummary): Option {
  const branch = run.branch === "main" ? "" : ` · ${run.branch}`;
  return [
    run.id,
    `${run.build.label} · ${formatDay(run.build.date)} · ${run.suite}${branch}${run.partial ? " (partial)" : ""}${run.excluded ? " (excluded)" : ""}`,
  ];
}

/** Sets one side by run or by target. The other side is pinned to the run that it shows. */
function SidePicker({
  side,
  shown,
  targets,
  asked,
}: {
  side: Side;
  shown?: Comparison;
  targets: Targets;
  asked: Selection;
}) {
  const other = side === "base" ? "head" : "base";
  const run = shown?.[side];
  const target = run?.target ?? asked[`${side}_target`] ?? asked["target"] ?? "";
  const listed = useApi<RunList>(target ? withQuery("/runs", { target, limit: 200 }) : null).data?.runs ?? [];
  const runs = !run || listed.some(({ id }) => id === run.id) ? listed : [run, ...listed];

  function choose(id: string | null, name: string | null) {
    const suite = shown?.[other].suite;
    const shared = targets.some((known) => known.name === name && suite && known.suites.includes(suite));
    const pinned = shown
      ? { ...Object.fromEntries(SELECTORS.map((key) => [key, null])), [other]: shown[other].id }
      : asked;
    setQuery({ ...pinned, [side]: id, [`${side}_target`]: name, suite: shared ? suite : null });
  }

  const label = side === "base" ? "Base" : "Head";
  const names = asOptions(targets.map(({ name }) => name));
  return (
    <div class="filters">
      <Select label={`${label} target`} value={target} options={names} onChange={(name) => choose(null, name)} />
      <Select
        label={`${label} run`}
        value={run?.id ?? ""}
        options={runs.map(runOption)}
        onChange={(id) => choose(id, null)}
      />
    </div>
  );
}

export function CompareView() {
  const known = useTargets();
  const targets = known.data?.targets ?? [];
  const { searchParams } = useAddress();
  const asked: Selection = Object.fromEntries(SELECTORS.map((name) => [name, searchParams.get(name)]));
  if (!asked["head"] && !asked["head_target"]) asked["target"] ??= targets[0]?.name;
  const named = asked["head"] ?? asked["head_target"] ?? asked["target"];
  const comparison = usePages<Comparison>(named ? withQuery("/compare", asked) : null, "layers", Infinity);
  if (!named) return <Loaded from={known}>{() => <NoRuns />}</Loaded>;
  const shown = comparison.data;
  const swap = shown && (
    <a class="button" href={links.compare(shown.head.id, shown.base.id)}>
      ⇄ Swap
    </a>
  );
  return (
    <>
      <PageHead title="Compare" actions={swap} />
      <div class="halves">
        <SidePicker side="base" shown={shown} targets={targets} asked={asked} />
        <SidePicker side="head" shown={shown} targets={targets} asked={asked} />
      </div>
      {!hasStatus(comparison.error, 404) ? (
        <Loaded from={whole(comparison)}>
          {(data) => (
            <>
              <Totals comparison={data} />
              <ComparedLayers comparison={data} />
            </>
          )}
        </Loaded>
      ) : (
        <Notice title="Nothing to compare">
          <p>Choose another run or target for either side.</p>
          <p class="muted">{comparison.error?.message}</p>
        </Notice>
      )}
    </>
  );
}
