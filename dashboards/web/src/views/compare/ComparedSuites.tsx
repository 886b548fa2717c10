import type { ComparedSuite, Comparison } from "../../api/types";
import { formatTime } from "../../model/format";
import { isFault } from "../../model/results";
import { links } from "../../router";
import { Badge } from "../../ui/badges";
import { Section } from "../../ui/layout";
import { Table, type Column } from "../../ui/Table";
import { Change } from "../../ui/values";

const FIRST_SUITES = 6;

type Row = ComparedSuite & { faults: number };

const ratioOf = ({ base_ms: base, head_ms: head }: Row) => (base && head ? head / base : null);

function Name({ row: { suite, base_run: base, head_run: head, faults } }: { row: Row }) {
  return (
    <span class="cluster breakable">
      {base && head ? <a href={links.compare(base, head)}>{suite}</a> : suite}
      {(!base || !head) && <Badge tone="warn">only in the {base ? "base" : "head"}</Badge>}
      {faults > 0 && <Badge tone="bad">{faults} wrong or failed</Badge>}
    </span>
  );
}

const COLUMNS: Column<Row>[] = [
  { name: "model", label: "Model", cell: (row) => <Name row={row} /> },
  { name: "was", label: "Base", numeric: true, wide: true, cell: (row) => formatTime(row.base_ms) },
  { name: "is", label: "Head", numeric: true, cell: (row) => formatTime(row.head_ms) },
  { name: "by", label: "Change", numeric: true, cell: (row) => <Change ratio={ratioOf(row)} /> },
];

/** What is broken comes first, then what is gone, then what slowed most. */
export function ComparedSuites({ comparison: { suites, layers } }: { comparison: Comparison }) {
  if (suites.length < 2) return null;
  const faulty = layers.filter(({ head }) => head && isFault(head.status));
  const rows = suites
    .map((suite) => ({ ...suite, faults: faulty.filter((layer) => layer.suite === suite.suite).length }))
    .sort(
      (a, b) =>
        b.faults - a.faults || Number(!b.head_run) - Number(!a.head_run) || (ratioOf(b) ?? 1) - (ratioOf(a) ?? 1),
    );
  return (
    <Section title="Models">
      <Table columns={COLUMNS} rows={rows} rowKey={({ suite }) => suite} first={FIRST_SUITES} />
    </Section>
  );
}
