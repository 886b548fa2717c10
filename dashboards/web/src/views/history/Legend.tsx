import type { Point } from "../../api/types";
import { LineKey, SolverKey } from "../../charts/keys";
import { counterpart, versionChanges, within, type Dated, type Overlay, type SeriesView } from "../../charts/series";
import type { SolverStyle } from "../../charts/solvers";
import { formatError, formatMoment, formatRatio, formatSolver, formatTime } from "../../model/format";
import { isFault } from "../../model/results";
import { links } from "../../router";
import { Stat } from "../../ui/layout";
import { Change, SolverName, TimeOrStatus } from "../../ui/values";

const MOST_CONFIGS = 3; // of one solver in the legend; the readout has each point's

export function Readout({ problem, point, style }: { problem: string; point: Point; style: SolverStyle }) {
  const { time_ms: ms, min_ms: low, max_ms: high, baseline_ms: baseline } = point;
  const spread = ms && low && high && low < high && `samples ${formatRatio(low / ms)} to ${formatRatio(high / ms)}`;
  const solverText = [formatSolver(point.solver), point.solver?.config].filter(Boolean).join("\n");
  return (
    <dl class="stats readout" aria-live="polite">
      <Stat label="Build" note={formatMoment(point.date)}>
        <a href={links.result(point.run, problem)}>{point.build}</a>
      </Stat>
      <Stat label="Time" note={point.status === "ok" ? spread : ms && formatTime(ms)}>
        <TimeOrStatus reading={point} />
      </Stat>
      <Stat label="Against baseline" note={baseline && formatTime(baseline)}>
        <Change ratio={baseline && ms && point.status === "ok" ? ms / baseline : null} />
      </Stat>
      <Stat
        label="Solver"
        note={<span title={solverText}>{[point.solver?.config, point.solver?.name].filter(Boolean).join(" · ")}</span>}
      >
        <span title={solverText}>
          <SolverKey style={style} /> {point.solver?.id ?? "unknown"}
        </span>
      </Stat>
      <Stat label="Error" note={point.version && `library ${point.version}`}>
        {formatError(point.error)}
      </Stat>
    </dl>
  );
}

export function OverlayReadout({ point, overlays }: { point: Dated; overlays: Overlay[] }) {
  if (overlays.length === 0) return null;
  return (
    <ul class="overlaid" aria-label="Overlaid targets">
      {overlays.map((overlay) => {
        const other = counterpart(overlay, point);
        return (
          <li key={overlay.target} class="dotted">
            <b>
              <LineKey dash={overlay.dash} colour="text" /> {overlay.target}
            </b>
            {other ? (
              <>
                <span>
                  <TimeOrStatus reading={other} />
                </span>
                <a href={links.run(other.run)}>{other.build}</a>
                <span>error {formatError(other.error)}</span>
                <SolverName solver={other.solver} />
              </>
            ) : (
              <span class="muted">no run that night</span>
            )}
          </li>
        );
      })}
    </ul>
  );
}

export function Legend({ view }: { view: SeriesView }) {
  const visible = within(view.points, view.dates);
  const solvers = new Map(visible.flatMap(({ solver }) => (solver ? [[solver.id, solver] as const] : [])));
  const configs = (id: string) => [
    ...new Set(visible.flatMap(({ solver }) => (solver?.id === id && solver.config) || [])),
  ];
  const statuses = [view, ...(view.overlays ?? [])].flatMap(({ points }) =>
    within(points, view.dates).map((p) => p.status),
  );
  return (
    <ul class="legend" aria-label="Legend">
      {[...solvers].map(([id, solver]) => (
        <li key={id}>
          <SolverKey style={view.styles(id)} /> <SolverName solver={solver} />
          {configs(id).length > 0 && <code class="muted">{configs(id).slice(-MOST_CONFIGS).join(" → ")}</code>}
        </li>
      ))}
      {view.overlays?.map(({ target, dash }) => (
        <li key={target}>
          <LineKey dash={dash} colour="text" /> {target}
        </li>
      ))}
      <li>
        <i class="swatch spread" /> sample spread
      </li>
      {visible.some((point) => point.baseline_ms !== undefined) && (
        <li>
          <LineKey dash={[6, 4]} /> baseline
        </li>
      )}
      {versionChanges(visible).length > 0 && (
        <li>
          <i class="swatch version" /> new library version
        </li>
      )}
      {statuses.some(isFault) && (
        <li>
          <b class="change bad">✕</b> wrong or failed{!!view.overlays?.length && "; ringed on an overlay"}
        </li>
      )}
      {statuses.some((status) => status !== "ok" && !isFault(status)) && <li>– skipped</li>}
    </ul>
  );
}
