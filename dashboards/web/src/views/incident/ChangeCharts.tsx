import { useMemo } from "preact/hooks";
import { useApi } from "../../api/resource";
import type { Finding, History, IncidentDetail } from "../../api/types";
import { dateRange, DAY, isoDate, seconds } from "../../charts/axes";
import { SolverKey } from "../../charts/keys";
import { dated, type SeriesView } from "../../charts/series";
import { SeriesChart } from "../../charts/SeriesChart";
import { solverStyles } from "../../charts/solvers";
import { placeOfFinding } from "../../model/place";
import { title } from "../../model/problem";
import { links, withQuery } from "../../router";
import { InlineError } from "../../ui/states";

const [CHARTS, MOST_SUITES] = [4, 100];
const [NIGHTS_BEFORE, NIGHTS_AFTER] = [20, 10];

/** A layer has a run each night for each of the `suites` that hold it. */
function useRunsAround({ target, branch, problem, first_bad_date: date }: Finding, suites: number) {
  const history = (query: object) => withQuery("/history", { target, branch, problem, inherited: "true", ...query });
  const before = useApi<History>(history({ until: isoDate(seconds(date) + 1), last: NIGHTS_BEFORE * suites }));
  const after = useApi<History>(
    history({ since: date, until: isoDate(seconds(date) + 90 * DAY), limit: NIGHTS_AFTER * suites }),
  );
  const points = useMemo(() => {
    if (!before.data || !after.data) return undefined;
    const byRun = new Map([...before.data.points, ...after.data.points].map((point) => [point.run, point]));
    return dated([...byRun.values()]);
  }, [before.data, after.data]);
  return { points, error: before.error ?? after.error };
}

interface Props {
  finding: Finding;
  suites: number;
  solverOrder: (string | undefined)[];
}

function ChangeChart({ finding, suites, solverOrder }: Props) {
  const { points, error } = useRunsAround(finding, suites);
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

export function ChangeCharts({ incident: { findings, suites } }: { incident: IncidentDetail }) {
  // One solver has one colour in all the charts.
  const solverOrder = useMemo(
    () => findings.slice(0, CHARTS).flatMap(({ before, after }) => [before?.solver?.id, after?.solver?.id]),
    [findings],
  );
  return (
    <div class="small-charts">
      {findings.slice(0, CHARTS).map((finding) => (
        <ChangeChart
          key={finding.id}
          finding={finding}
          suites={Math.min(MOST_SUITES, suites.length || 1)}
          solverOrder={solverOrder}
        />
      ))}
    </div>
  );
}
