import { usePages } from "../api/resource";
import type { SearchAnswer, Series } from "../api/types";
import { formatError } from "../model/format";
import { useParam, withQuery } from "../router";
import { BranchFilter, TargetFilter } from "../ui/controls";
import { PageHead } from "../ui/layout";
import { Loaded, LoadMore } from "../ui/states";
import { Table, type Column } from "../ui/Table";
import { LayerLink, SolverChange, TimeOrStatus } from "../ui/values";

const columns = (branch: string): Column<Series>[] => [
  { name: "layer", label: "Layer", cell: (row) => <LayerLink of={row} where={{ target: row.target, branch }} /> },
  { name: "target", label: "Target", cell: (row) => <span class="breakable">{row.target}</span> },
  { name: "time", label: "Latest time", numeric: true, cell: (row) => <TimeOrStatus reading={row.latest} /> },
  {
    name: "solver",
    label: "Solver",
    wide: true,
    cell: (row) => <SolverChange from={row.former_solver} to={row.latest?.solver} />,
  },
  { name: "error", label: "Error", numeric: true, wide: true, cell: (row) => formatError(row.latest?.error) },
];

const NOTHING =
  "Nothing matches. Try a layer's name or shape, a part of a problem key, a solver, or a MIOpenDriver command.";

export function SearchView() {
  const [q, target, branch] = [useParam("q"), useParam("target"), useParam("branch")];
  const found = usePages<SearchAnswer>(
    withQuery("/search", { q, target, branch, former: "true", facts: "true" }),
    "series",
  );
  return (
    <>
      <PageHead
        title="Search"
        actions={
          <>
            <TargetFilter />
            <BranchFilter target={target} />
          </>
        }
      >
        {q && <code>{q}</code>}
      </PageHead>
      <Loaded from={found}>
        {({ series }) => (
          <Table
            columns={columns(branch)}
            rows={series}
            rowKey={(row) => `${row.target}\n${row.problem}`}
            empty={NOTHING}
          />
        )}
      </Loaded>
      <LoadMore from={found} />
    </>
  );
}
