import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ComparedLayer, Comparison, Result, Run } from "../../api/types";
import { ABSENT, formatError, formatNumber, formatTime, plural, words } from "../../model/format";
import { placeOfRun } from "../../model/place";
import { teraflopsPerSecond, title } from "../../model/problem";
import {
  changeRank,
  correctTime,
  diagnosisFacts,
  everyLayer,
  faultsFirst,
  isFault,
  kernelRemark,
  median,
  pickCost,
} from "../../model/results";
import { setQuery, useParam } from "../../router";
import { StatusBadge } from "../../ui/badges";
import { ParamSelect, type Option } from "../../ui/controls";
import { LayerFilters, useLayerFilter } from "../../ui/LayerFilters";
import { InlineError } from "../../ui/states";
import { Table, type Column } from "../../ui/Table";
import { Change, LayerLink, SolverChange } from "../../ui/values";
import { ResultDetails } from "./ResultDetails";

interface Row {
  result: Result;
  compared?: Partial<ComparedLayer>;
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
      cell: ({ result }) => <LayerLink of={result} where={placeOfRun(run)} />,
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
function remark({ result, compared }: Row): ComponentChildren {
  const wrong = result.candidates?.filter((candidate) => candidate.status === "wrong") ?? [];
  if (result.status !== "ok") {
    const cause = result.detail?.split("\n")[0] ?? diagnosisFacts(result).join(". ");
    return (
      <span class={isFault(result.status) ? "error" : ""}>
        {[words(result.status), cause].filter(Boolean).join(": ")}
      </span>
    );
  }
  if (wrong.length === 0) return kernelRemark(compared);
  return `${plural(wrong.length, "wrong candidate")}: ${wrong.map((candidate) => candidate.solver?.id).join(", ")}`;
}

function statusOptions(run: Run): Option[] {
  const present = Object.keys(run.statuses).map((status): Option => [status, words(status)]);
  const candidates: Option[] = run.pick?.wrong_candidates ? [["wrong_candidate", "wrong candidate"]] : [];
  return [["", "Any status"], ...present, ...candidates];
}

export function ResultsTable({ run, previous }: { run: Run; previous?: Comparison }) {
  const [status, open, sort] = [useParam("status"), useParam("open"), useParam("sort")];
  const { passes, loading, error } = useLayerFilter(run.results, sort.endsWith("tflops"));
  const shownColumns = useMemo(() => columns(run), [run]);
  const all = useMemo(() => {
    const compared = new Map(previous && everyLayer(previous).map((layer) => [layer.problem, layer]));
    return faultsFirst(run.results, (result) => result.status).map(
      (result): Row => ({ result, compared: compared.get(result.problem) }),
    );
  }, [run, previous]);
  const rows = useMemo(() => {
    const hasStatus = (r: Result) =>
      status === "wrong_candidate" ? hasWrongCandidate(r) : !status || r.status === status;
    return all.filter(
      ({ result, compared }) =>
        hasStatus(result) && passes(result, () => [result.solver?.id, result.solver?.name, compared?.base?.solver?.id]),
    );
  }, [all, passes, status]);
  return (
    <>
      <LayerFilters>
        <ParamSelect label="Status" param="status" options={statusOptions(run)} />
        <span class="muted count" role="status">
          {plural(rows.length, "result")}
        </span>
      </LayerFilters>
      <InlineError error={error} />
      <Table
        columns={shownColumns}
        rows={rows}
        rowKey={({ result }) => result.problem}
        problem={({ result }) => result.problem}
        busy={loading}
        below={(row) => (row.result.problem === open ? <ResultDetails result={row.result} /> : remark(row))}
      />
    </>
  );
}
