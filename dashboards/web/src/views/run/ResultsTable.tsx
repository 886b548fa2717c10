import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ComparedLayer, Comparison, Result, Run } from "../../api/types";
import { matcher } from "../../model/filter";
import { ABSENT, formatError, formatNumber, formatTime, plural, words } from "../../model/format";
import { fullTitle, teraflopsPerSecond, title } from "../../model/problem";
import { changeRank, correctTime, diagnosisFacts, isFault, median, pickCost } from "../../model/results";
import { setQuery, useParam } from "../../router";
import { StatusBadge } from "../../ui/badges";
import { DIRECTIONS, hasDirection, ParamSelect, ParamSwitch, ParamText, type Option } from "../../ui/controls";
import { Table, type Column } from "../../ui/Table";
import { Change, LayerLink, SolverChange } from "../../ui/values";
import { ResultDetails } from "./ResultDetails";

interface Row {
  result: Result;
  compared?: ComparedLayer;
}

function throughput({ result }: Row): number | null {
  const ms = correctTime(result);
  return ms && teraflopsPerSecond(result.problem, ms);
}

function hasWrongCandidate(result: Result): boolean {
  return result.candidates?.some((candidate) => candidate.status === "wrong") ?? false;
}

function DetailsButton({ result }: { result: Result }) {
  const open = useParam("open") === result.problem;
  return (
    <button
      class="disclose"
      aria-expanded={open}
      aria-label={`Details of ${title(result)}`}
      onClick={() => setQuery({ open: open ? null : result.problem }, "replace")}
    >
      ›
    </button>
  );
}

const PICK: Column<Row> = {
  name: "pick",
  label: "Over best",
  numeric: true,
  wide: true,
  sortBy: ({ result }) => pickCost(result),
  cell: ({ result }) =>
    pickCost(result) === 1 ? <span class="muted">best</span> : <Change ratio={pickCost(result)} />,
};

function columns(run: Run): Column<Row>[] {
  return [
    { name: "details", label: "", cell: ({ result }) => <DetailsButton result={result} /> },
    {
      name: "layer",
      label: "Layer",
      sortBy: ({ result }) => result.layer ?? result.problem,
      cell: ({ result }) => <LayerLink target={run.target} of={result} at={run.id} />,
    },
    {
      name: "time",
      label: "Time",
      numeric: true,
      sortBy: ({ result }) => median(result.time_ms),
      cell: ({ result }) => formatTime(median(result.time_ms)),
    },
    {
      name: "change",
      label: "Change",
      numeric: true,
      sortBy: ({ result, compared }) => changeRank(compared?.ratio, compared?.base, result),
      cell: ({ compared }) => <Change ratio={compared?.ratio} />,
    },
    {
      name: "tflops",
      label: "TFLOP/s",
      numeric: true,
      wide: true,
      sortBy: throughput,
      cell: (row) => (throughput(row) ? formatNumber(throughput(row) ?? 0) : ABSENT),
    },
    ...(run.pick ? [PICK] : []),
    {
      name: "solver",
      label: "Solver",
      wide: true,
      sortBy: ({ result }) => result.solver?.id,
      cell: ({ result, compared }) => (
        <SolverChange from={result.solver && compared?.base?.solver} to={result.solver} />
      ),
    },
    {
      name: "error",
      label: "Error",
      numeric: true,
      wide: true,
      sortBy: ({ result }) => result.error && (result.error.value ?? Infinity),
      cell: ({ result }) => formatError(result.error),
    },
    {
      name: "status",
      label: "Status",
      wide: true, // a phone has it in the line below
      sortBy: ({ result }) => (result.status === "ok" ? null : result.status),
      cell: ({ result }) => <StatusBadge status={result.status} />,
    },
  ];
}

/** What is worth reading without opening the row. */
function remark(result: Result): ComponentChildren {
  const wrong = result.candidates?.filter((candidate) => candidate.status === "wrong") ?? [];
  if (result.status !== "ok") {
    const cause = result.detail?.split("\n")[0] ?? diagnosisFacts(result).join(". ");
    return (
      <span class={isFault(result.status) ? "error" : ""}>
        {[words(result.status), cause].filter(Boolean).join(": ")}
      </span>
    );
  }
  if (wrong.length === 0) return "";
  return `${plural(wrong.length, "wrong candidate")}: ${wrong.map((candidate) => candidate.solver?.id).join(", ")}`;
}

function statusOptions(run: Run): Option[] {
  const present = Object.keys(run.statuses).map((status): Option => [status, words(status)]);
  const candidates: Option[] = run.pick?.wrong_candidates ? [["wrong_candidate", "wrong candidate"]] : [];
  return [["", "Any status"], ...present, ...candidates];
}

export function ResultsTable({ run, previous }: { run: Run; previous?: Comparison }) {
  const [q, direction, status, open] = [useParam("q"), useParam("direction"), useParam("status"), useParam("open")];
  const shownColumns = useMemo(() => columns(run), [run]);
  const rows = useMemo(() => {
    const compared = new Map(previous?.layers.map((layer) => [layer.problem, layer]));
    const matches = matcher(q);
    const hasStatus = (r: Result) =>
      status === "wrong_candidate" ? hasWrongCandidate(r) : !status || r.status === status;
    return run.results
      .filter((r) => hasStatus(r) && hasDirection(r.problem, direction))
      .filter((r) =>
        matches(r.problem, () => [
          fullTitle(r),
          r.solver?.id,
          r.solver?.name,
          compared.get(r.problem)?.base?.solver?.id,
        ]),
      )
      .sort((a, b) => Number(isFault(b.status)) - Number(isFault(a.status)))
      .map((result) => ({ result, compared: compared.get(result.problem) }));
  }, [run, previous, q, direction, status]);
  return (
    <>
      <div class="filters">
        <ParamText label="Filter" param="q" hint="Layer, problem or solver" />
        <ParamSwitch label="Direction" param="direction" options={DIRECTIONS} />
        <ParamSelect label="Status" param="status" options={statusOptions(run)} />
        <span class="muted count" role="status">
          {plural(rows.length, "result")}
        </span>
      </div>
      <Table
        columns={shownColumns}
        rows={rows}
        rowKey={({ result }) => result.problem}
        below={({ result }) => (result.problem === open ? <ResultDetails result={result} /> : remark(result))}
      />
    </>
  );
}
