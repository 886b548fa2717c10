// The filters of a list of layers, by text and by direction.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { useFacts } from "../api/facts";
import { matcher } from "../model/filter";
import { describe, fullTitle, hasFacts, type Named } from "../model/problem";
import { useParam } from "../router";
import { asOptions, ParamSwitch, ParamText, type Option } from "./controls";

const DIRECTIONS: Option[] = [["", "All"], ...asOptions(["fwd", "dgrad", "wgrad"])];

export function LayerFilters({ children }: { children: ComponentChildren }) {
  return (
    <div class="filters">
      <ParamText label="Filter" param="q" hint="Layer, problem or solver" />
      <ParamSwitch label="Direction" param="direction" options={DIRECTIONS} />
      {children}
    </div>
  );
}

/**
 * `passes` takes a layer and what else its row shows. The facts of `layers` are fetched once a filter is set, or
 * `alsoNeeded`. Until then a layer without them fails a filter; if they cannot be had, it passes.
 */
export function useLayerFilter(layers: Named[], alsoNeeded = false) {
  const [q, direction] = [useParam("q"), useParam("direction")];
  const { loading, error } = useFacts(q || direction || alsoNeeded ? layers.map(({ problem }) => problem) : []);
  const passes = useMemo(() => {
    const matches = matcher(q);
    return (layer: Named, shown: () => (string | undefined)[]) => {
      if (!q && !direction) return true;
      if (!hasFacts(layer.problem)) return !loading;
      return (
        (!direction || describe(layer).direction === direction) &&
        matches(layer.problem, () => [fullTitle(layer), ...shown()])
      );
    };
  }, [q, direction, loading]);
  return { passes, loading, error };
}
