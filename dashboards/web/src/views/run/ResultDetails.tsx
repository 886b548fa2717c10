import type { Measurement, Result } from "../../api/types";
import { pairingText } from "../../model/control";
import { controlOf, kernelsOf, outputsOf, workspaceOf } from "../../model/extras";
import { formatError, formatNumber, formatPercent, formatSolver, formatTime, plural, words } from "../../model/format";
import { parameters } from "../../model/problem";
import { bestCorrectTime, correctTime, diagnosisFacts, median } from "../../model/results";
import { Badge, StatusBadge } from "../../ui/badges";
import { Command } from "../../ui/copy";
import { Kernels } from "../../ui/Kernels";
import { Fact } from "../../ui/layout";
import { Outputs } from "../../ui/Outputs";
import { Table } from "../../ui/Table";
import { Change, SolverName } from "../../ui/values";

function Candidates({ result }: { result: Result }) {
  const best = bestCorrectTime(result);
  const time = (solver: Measurement) => median(solver.time_ms) ?? Number.MAX_VALUE;
  const solvers: Measurement[] = [result, ...(result.candidates ?? [])].sort((a, b) => time(a) - time(b));
  const overBest = (solver: Measurement) => {
    const ms = correctTime(solver);
    return ms === best ? <span class="muted">best</span> : <Change ratio={ms && ms / best} />;
  };
  return (
    <Table
      rows={solvers}
      rowKey={(solver) => solvers.indexOf(solver)}
      below={(solver) => solver !== result && solver.detail}
      columns={[
        {
          name: "candidate",
          label: "Solver",
          cell: (solver) => (
            <span class="cluster">
              <SolverName solver={solver.solver} /> {solver === result && <Badge>picked</Badge>}
            </span>
          ),
        },
        { name: "time", label: "Time", numeric: true, cell: (solver) => formatTime(median(solver.time_ms)) },
        { name: "over", label: "Over best", numeric: true, cell: overBest },
        { name: "error", label: "Error", numeric: true, wide: true, cell: (solver) => formatError(solver.error) },
        { name: "status", label: "Status", cell: (solver) => <StatusBadge status={solver.status} /> },
      ]}
    />
  );
}

function checkText({ method, share, worst }: NonNullable<Result["check"]>): string {
  const covered = method === "full" ? "Every element" : `A sample of ${formatPercent(share)} of the elements`;
  return `${covered}; the worst is ${worst === null ? "not finite" : `at ${formatNumber(worst)} of its tolerance`}`;
}

export function ResultDetails({ result }: { result: Result }) {
  const { time_ms: samples = [], check, solver } = result;
  const [outputs, control] = [outputsOf(result), controlOf(result)];
  const captured = kernelsOf(result).length > 0;
  const lines = (texts: string[]) => texts.map((text) => <div key={text}>{text}</div>);
  const shape = parameters(result.problem).map(([name, value]) => `${words(name)} ${value}`);
  const conditions = Object.entries(result.conditions ?? {}).map(([name, value]) => `${name}: ${value}`);
  return (
    <div class="stack details">
      <dl class="facts">
        <Fact label="Problem">
          <code>{result.problem}</code>
        </Fact>
        {shape.length > 0 && <Fact label="Shape">{shape.join(", ")}</Fact>}
        {solver && (
          <Fact label="Solver">
            {formatSolver(solver)} <code>{solver.config}</code>
          </Fact>
        )}
        {(captured || workspaceOf(result) !== undefined) && (
          <Fact label={captured ? "Kernels" : "Memory"}>
            <Kernels of={result} />
          </Fact>
        )}
        {samples.length > 0 && (
          <Fact label="Timing">
            {plural(samples.length, "sample")}, {formatTime(Math.min(...samples))} to {formatTime(Math.max(...samples))}
          </Fact>
        )}
        {control && (
          <Fact label="Control">
            {pairingText(control)} <code>{control.library}</code>
          </Fact>
        )}
        {result.error && <Fact label="Error">{`${formatError(result.error)} (${result.error.metric})`}</Fact>}
        {check && <Fact label="Checked">{checkText(check)}</Fact>}
        {outputs.length > 0 && (
          <Fact label="Outputs">
            <Outputs outputs={outputs} />
          </Fact>
        )}
        {result.diagnosis && <Fact label="Diagnosis">{lines(diagnosisFacts(result))}</Fact>}
        {result.detail && (
          <Fact label="Detail">
            <p class="note">{result.detail}</p>
          </Fact>
        )}
        {conditions.length > 0 && <Fact label="Conditions">{lines(conditions)}</Fact>}
      </dl>
      {result.reproduce && <Command text={result.reproduce} />}
      {!!result.candidates?.length && <Candidates result={result} />}
    </div>
  );
}
