import type { BuildSuite } from "../../api/types";
import { formatStep, plural } from "../../model/format";
import type { ShownSuite } from "../../model/gaps";
import { buildOutcome, ratioOf, rankOf } from "../../model/outcome";
import { links } from "../../router";
import { OutcomeBadge } from "../../ui/badges";
import type { Column } from "../../ui/Table";
import { Change } from "../../ui/values";

const rank = (suite: BuildSuite) => rankOf(buildOutcome(suite, [suite]));

export function worstFirst<Row extends BuildSuite>(suites: Row[]): Row[] {
  return [...suites].sort((a, b) => rank(a) - rank(b));
}

/** A model in one build, with its shards and reruns merged. `base` is a pull request's. */
export const suiteColumns = (base?: string): Column<ShownSuite>[] => [
  {
    name: "suite",
    label: "Model",
    sortBy: (row) => row.suite,
    cell: (row) => (
      <div class="layer">
        <a href={links.model(row.run)}>{row.suite}</a>
        {row.older !== undefined && <small class="caveat">in build {row.older}</small>}
      </div>
    ),
  },
  {
    name: "verdict",
    label: "Verdict",
    sortBy: rank,
    cell: (row) => <OutcomeBadge of={buildOutcome(row, [row], base)} />,
  },
  {
    name: "step",
    label: "Step time",
    wide: base !== undefined, // a phone needs the room for the baseline
    numeric: true,
    sortBy: (row) => row.step_ms,
    cell: (row) => (
      <>
        {formatStep(row.step_ms)}
        {row.failed > 0 && <small class="caveat">without {plural(row.failed, "layer")}</small>}
        {!row.complete && <small class="caveat">incomplete</small>}
      </>
    ),
  },
  { name: "change", label: "Change", numeric: true, sortBy: ratioOf, cell: (row) => <Change ratio={ratioOf(row)} /> },
];
