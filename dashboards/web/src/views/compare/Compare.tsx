import { hasStatus } from "../../api/client";
import { usePages, whole } from "../../api/resource";
import { useTarget, useTargets } from "../../api/targets";
import type { ComparedLayer, Comparison, RunSummary } from "../../api/types";
import { RatioBar } from "../../charts/RatioBar";
import { formatCount, formatDelta, formatTime, plural } from "../../model/format";
import { everyLayer, leftOutOf } from "../../model/results";
import { links, setQuery, useAddress, withQuery } from "../../router";
import { Badge } from "../../ui/badges";
import { asOptions, Select } from "../../ui/controls";
import { EnvironmentChanges, environmentChanges } from "../../ui/EnvironmentChanges";
import { PageHead, Stat } from "../../ui/layout";
import { Loaded, NoRuns, Notice } from "../../ui/states";
import { Change } from "../../ui/values";
import { ComparedLayers, solverChanged, statusChanged } from "./ComparedLayers";
import { ComparedSuites } from "./ComparedSuites";
import { bothSides, coversBuilds, SELECTORS, type Selection } from "./selection";
import { SidePicker } from "./SidePicker";

// Parameters of the address. Without them a brief answer will do, which is a fifth of the size.
const NEED_EVERY_LAYER = ["all", "q", "direction", "show", "sort"];

function SideNote({ run, whole }: { run: RunSummary; whole: boolean }) {
  return (
    <>
      <a href={whole ? links.build(run.target, run.build.label, { branch: run.branch }) : links.model(run.id)}>
        build {run.build.label}
      </a>
      {run.branch !== "main" && ` of ${run.branch}`} {run.excluded && <Badge tone="warn">excluded</Badge>}{" "}
      {run.partial && <Badge>partial</Badge>}
    </>
  );
}

function Totals({ comparison }: { comparison: Comparison }) {
  const { base, head, base_ms, head_ms, layers } = comparison;
  const models = comparison.suites.length;
  const timed = comparison.suites.filter((suite) => suite.base_ms !== null).length;
  const changes = environmentChanges(base.environment, head.environment);
  const count = (test: (layer: ComparedLayer) => boolean) => formatCount(layers.filter(test).length);
  const all = everyLayer(comparison);
  const ratios = all.flatMap(({ ratio }) => ratio ?? []);
  const among = `of ${plural(all.length, "layer")}`;
  const leftOut = leftOutOf(comparison);
  return (
    <>
      <div class="card stack">
        <dl class="stats">
          <Stat label="Base" note={<SideNote run={base} whole={models > 1} />}>
            {formatTime(base_ms)}
          </Stat>
          <Stat label="Head" note={<SideNote run={head} whole={models > 1} />}>
            {formatTime(head_ms)}
          </Stat>
          <Stat
            label="Change"
            note={
              base_ms > 0
                ? `${formatDelta(head_ms - base_ms)} ${timed > 1 ? `over the steps of ${timed} models` : "per step"}`
                : "no layer is ok in both"
            }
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
            The totals cover the {formatCount(ratios.length)} {among} that are ok on both sides. Left out: {leftOut}.
          </p>
        )}
        <RatioBar ratios={ratios} />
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

function SuitePicker({ shown, asked }: { shown: Comparison; asked: Selection }) {
  const suites = useTarget(shown.head.target)?.suites ?? [];
  if (suites.length < 2) return null;
  return (
    <Select
      label="Suite"
      value={coversBuilds(asked) ? "" : shown.head.suite}
      options={[["", "All suites"], ...asOptions(suites)]}
      onChange={(suite) => setQuery({ ...bothSides(shown, true), suite })}
    />
  );
}

export function CompareView() {
  const known = useTargets();
  const { searchParams } = useAddress();
  const asked: Selection = Object.fromEntries(SELECTORS.map((name) => [name, searchParams.get(name)]));
  if (!asked["head"] && !asked["head_target"]) asked["target"] ??= known.data?.targets[0]?.name;
  const named = asked["head"] ?? asked["head_target"] ?? asked["target"];
  const brief = NEED_EVERY_LAYER.some((name) => searchParams.has(name)) ? null : "true";
  const path = named ? withQuery("/compare", { ...asked, brief }) : null;
  const comparison = usePages<Comparison>(path, ["layers", "steady"], Infinity);
  if (!named) return <Loaded from={known}>{() => <NoRuns />}</Loaded>;
  const shown = comparison.data;
  const actions = shown && (
    <>
      <SuitePicker shown={shown} asked={asked} />
      <a
        class="button"
        href={withQuery("/compare", bothSides({ base: shown.head, head: shown.base }, coversBuilds(asked)))}
      >
        ⇄ Swap
      </a>
    </>
  );
  return (
    <>
      <PageHead title="Compare" actions={actions} />
      <div class="halves">
        <SidePicker side="base" shown={shown} asked={asked} />
        <SidePicker side="head" shown={shown} asked={asked} />
      </div>
      {!hasStatus(comparison.error, 404) ? (
        <Loaded from={whole(comparison)}>
          {(data) => (
            <>
              <Totals comparison={data} />
              <ComparedSuites comparison={data} />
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
