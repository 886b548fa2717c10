import type { Point } from "../../api/types";
import { LineKey, SolverKey } from "../../charts/keys";
import { versionChanges, within, type SeriesView } from "../../charts/series";
import type { SolverStyle } from "../../charts/solvers";
import { formatError, formatMoment, formatRatio, formatTime } from "../../model/format";
import { isFault } from "../../model/results";
import { links } from "../../router";
import { Stat } from "../../ui/layout";
import { Change, SolverName, TimeOrStatus } from "../../ui/values";

export function Readout({ point, style }: { point: Point; style: SolverStyle }) {
  const { time_ms: ms, min_ms: low, max_ms: high, baseline_ms: baseline } = point;
  const spread = ms && low && high && low < high && `samples ${formatRatio(low / ms)} to ${formatRatio(high / ms)}`;
  return (
    <dl class="stats readout" aria-live="polite">
      <Stat label="Build" note={formatMoment(point.date)}>
        <a href={links.run(point.run)}>{point.build}</a>
      </Stat>
      <Stat label="Time" note={point.status === "ok" ? spread : ms && formatTime(ms)}>
        <TimeOrStatus reading={point} />
      </Stat>
      <Stat label="Against baseline" note={baseline && formatTime(baseline)}>
        <Change ratio={baseline && ms && point.status === "ok" ? ms / baseline : null} />
      </Stat>
      <Stat label="Solver" note={[point.solver?.name, point.solver?.config].filter(Boolean).join(" ")}>
        <SolverKey style={style} /> {point.solver?.id ?? "unknown"}
      </Stat>
      <Stat label="Error" note={point.version && `library ${point.version}`}>
        {formatError(point.error)}
      </Stat>
    </dl>
  );
}

export function Legend({ view }: { view: SeriesView }) {
  const visible = within(view.points, view.dates);
  const solvers = new Map(visible.flatMap(({ solver }) => (solver ? [[solver.id, solver] as const] : [])));
  return (
    <ul class="legend" aria-label="Legend">
      {[...solvers].map(([id, solver]) => (
        <li key={id}>
          <SolverKey style={view.styles(id)} /> <SolverName solver={solver} />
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
      {visible.some((point) => isFault(point.status)) && (
        <li>
          <b class="change bad">✕</b> wrong or failed
        </li>
      )}
      {visible.some((point) => point.status !== "ok" && !isFault(point.status)) && <li>– skipped</li>}
    </ul>
  );
}
