import { Fragment, type ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useFacts } from "../api/facts";
import { byName, formatCount } from "../model/format";
import { hasFacts } from "../model/problem";
import { setQuery, useParam } from "../router";

export interface Column<Row> {
  name: string; // in the address, as ?sort=name or ?sort=-name
  label: string;
  cell: (row: Row) => ComponentChildren;
  sortBy?: (row: Row) => number | string | null | undefined;
  numeric?: boolean; // set flush right, and sorted largest first
  wide?: boolean; // left out on a phone
}

interface Props<Row> {
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row) => string | number;
  below?: (row: Row) => ComponentChildren; // a full-width line under the row
  problem?: (row: Row) => string; // for rows that came without their facts, which are fetched as they are drawn
  busy?: boolean;
  empty?: string;
  first?: number; // for a table with more below it: so many rows, until the reader asks for more
}

// Rows are drawn in batches as the reader scrolls, so 10,000 cost no more than 40 at first.
const BATCH = 40;

function sorted<Row>(rows: Row[], sortBy: Column<Row>["sortBy"], descending: boolean): Row[] {
  if (!sortBy) return rows;
  const keyed = rows.map((row) => ({ row, key: sortBy(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a == null || b == null) return Number(a == null) - Number(b == null); // last, either way
    const order = typeof a === "string" ? byName(a, String(b)) : Number(a > Number(b)) - Number(a < Number(b));
    return descending ? -order : order;
  });
  return keyed.map(({ row }) => row);
}

function classOf<Row>(column: Column<Row>): string {
  return `${column.numeric ? "numeric" : ""} ${column.wide ? "wide" : ""}`;
}

function Head<Row>({ column, sort }: { column: Column<Row>; sort: string }) {
  const [up, down] = [column.name, `-${column.name}`];
  const order = sort === up ? "ascending" : sort === down ? "descending" : undefined;
  const [first, second] = column.numeric ? [down, up] : [up, down];
  return (
    <th scope="col" class={classOf(column)} aria-sort={order}>
      {column.sortBy ? (
        <button onClick={() => setQuery({ sort: sort === first ? second : first })}>{column.label}</button>
      ) : (
        column.label
      )}
    </th>
  );
}

export function MoreRows({
  left,
  onReached,
  byItself = true,
}: {
  left: number;
  onReached: () => void;
  byItself?: boolean;
}) {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => entries.some((e) => e.isIntersecting) && onReached(), {
      rootMargin: "600px",
    });
    if (button.current && byItself) observer.observe(button.current);
    return () => observer.disconnect();
  }, [onReached, byItself]);
  return (
    <button ref={button} class="more" onClick={onReached}>
      Show more ({formatCount(left)} left)
    </button>
  );
}

export function Table<Row>({
  columns,
  rows,
  rowKey,
  below,
  first,
  problem,
  busy,
  empty = "Nothing matches these filters.",
}: Props<Row>) {
  const sort = useParam("sort");
  const sortBy = columns.find((column) => column.name === sort.replace(/^-/, ""))?.sortBy;
  const ordered = useMemo(() => sorted(rows, sortBy, sort.startsWith("-")), [rows, sortBy, sort]);
  const [shown, setShown] = useState(first ?? BATCH);
  const drawn = ordered.slice(0, shown);
  const { loading } = useFacts(problem ? drawn.map(problem) : []);
  if (rows.length === 0) return <p class="card muted">{busy ? "Searching…" : empty}</p>;
  return (
    <div class="card table" aria-busy={busy}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <Head key={column.name} column={column} sort={sort} />
            ))}
          </tr>
        </thead>
        <tbody>
          {drawn.map((row) => {
            if (loading && problem && !hasFacts(problem(row))) return <tr key={rowKey(row)} class="awaited" />;
            const extra = below?.(row);
            return (
              <Fragment key={rowKey(row)}>
                <tr>
                  {columns.map((column) => (
                    <td key={column.name} class={classOf(column)}>
                      {column.cell(row)}
                    </td>
                  ))}
                </tr>
                {extra && (
                  <tr class="continued">
                    <td colSpan={columns.length}>{extra}</td>
                  </tr>
                )}
              </Fragment>
            );
          })}
        </tbody>
      </table>
      {shown < rows.length && (
        <MoreRows byItself={first === undefined} left={rows.length - shown} onReached={() => setShown(shown + BATCH)} />
      )}
    </div>
  );
}
