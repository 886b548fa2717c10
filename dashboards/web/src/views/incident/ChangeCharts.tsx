import { useMemo } from "preact/hooks";
import { useApi } from "../../api/resource";
import type { Finding, History } from "../../api/types";
import { dateRange, DAY, isoDate, seconds } from "../../charts/axes";
import { SolverKey } from "../../charts/keys";
import { dated, type SeriesView } from "../../charts/series";
import { SeriesChart } from "../../charts/SeriesChart";
import { solverStyles } from "../../charts/solvers";
import { placeOfFinding } from "../../model/place";
import { title } from "../../model/problem";
import { links, withQuery } from "../../router";
import { InlineError } from "../../ui/states";

const CHARTS = 4;
const [RUNS_BEFORE, RUNS_AFTER] = [20, 10];

function useRunsAround({ target, problem, first_bad_date: date }: Finding) {
  const history = (query: object) => withQuery("/history", { target, problem, ...query });
  const before = useApi<History>(history({ until: isoDate(seconds(date) + 1), last: RUNS_BEFORE }));
  const after = useApi<History>(history({ since: date, until: isoDate(seconds(date) + 90 * DAY), limit: RUNS_AFTER }));
  const points = useMemo(() => {
    if (!before.data || !after.data) return undefined;
    const byRun = new Map([...before.data.points, ...after.data.points].map((point) => [point.run, point]));
    return dated([...byRun.values()]);
  }, [before.data, after.data]);
  return { points, error: before.error ?? after.error };
}

function ChangeChart({ finding, solverOrder }: { finding: Finding; solverOrder: (string | undefined)[] }) {
  const { points, error } = useRunsAround(finding);
  const measure = finding.kind === "accuracy_loss" || finding.kind === "wrong_result" ? "error" : "time";
  const view = useMemo<SeriesView | undefined>(
    () =>
      points && {
        measure,
        points,
        log: true,
        styles: solverStyles([...solverOrder, ...points.map((point) => point.solver?.id)]),
        dates: dateRange([...points.map((point) => point.at), seconds(finding.first_bad_date)]),
        marks: [{ at: seconds(finding.first_bad_date), label: "", colour: "bad" }],
      },
    [points, measure, finding, solverOrder],
  );
  const solvers = [...new Set(points?.flatMap((point) => point.solver?.id ?? []))];
  return (
    <a class="card small-chart" href={links.history(placeOfFinding(finding), finding.problem)}>
      <div class="section-head">
        <b>
          {title(finding)} {measure === "error" && <span class="muted">error</span>}
        </b>
        <ul class="legend">
          {view &&
            solvers.map((id) => (
              <li key={id}>
                <SolverKey style={view.styles(id)} /> {id}
              </li>
            ))}
        </ul>
      </div>
      <InlineError error={error} />
      {view && <SeriesChart view={view} height={130} label={`The ${measure} around build ${finding.first_bad}`} />}
    </a>
  );
}

export function ChangeCharts({ findings }: { findings: Finding[] }) {
  // One solver has one colour in all the charts.
  const solverOrder = useMemo(
    () => findings.slice(0, CHARTS).flatMap(({ before, after }) => [before?.solver?.id, after?.solver?.id]),
    [findings],
  );
  return (
    <div class="small-charts">
      {findings.slice(0, CHARTS).map((finding) => (
        <ChangeChart key={finding.id} finding={finding} solverOrder={solverOrder} />
      ))}
    </div>
  );
}
