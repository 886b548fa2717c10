import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Heatmap } from "../api/types";
import { formatDay, formatTime } from "../model/format";
import { describe, title } from "../model/problem";
import { useObserved } from "../observable";
import { links, navigate } from "../router";
import { theme } from "../theme";
import { StatusBadge } from "../ui/badges";
import { Change } from "../ui/values";
import { dateLabel, DAY, seconds } from "./axes";
import { paintHeat, ROW_HEIGHT, stylesOf, type HeatRow } from "./heat";
import type { SolverStyles } from "./solvers";
import { useWidth } from "./width";

interface Props {
  target: string;
  runs: Heatmap["runs"];
  rows: HeatRow[];
  bySolver: boolean;
}

// Browsers refuse a canvas that is too tall, so each holds this many rows.
const TILE_ROWS = 100;

const ARROWS: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

function Tile({ rows, width, styles }: { rows: HeatRow[]; width: number; styles: SolverStyles | null }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const shownTheme = useObserved(theme);
  useLayoutEffect(() => {
    if (canvas.current && width > 0) paintHeat(canvas.current, width, rows, styles);
  }, [rows, width, styles, shownTheme]);
  return <canvas ref={canvas} style={{ height: rows.length * ROW_HEIGHT }} />;
}

function Readout({ row, night, runs }: { row?: HeatRow; night: number; runs: Heatmap["runs"] }) {
  const [run, status] = [runs[night], row?.status[night]];
  if (!row || !run) return <span class="muted">Point at a cell or use the arrow keys. Click or Enter opens it.</span>;
  return (
    <span class="dotted">
      <b>{title(row)}</b>
      <span>build {run.build}</span>
      <span>{formatDay(run.date)}</span>
      {status === "ok" && (
        <span>
          {formatTime(row.time_ms[night])} <Change ratio={row.ratios[night]} />
        </span>
      )}
      {status !== "ok" && <span>{status ? <StatusBadge status={status} /> : "not run"}</span>}
      {row.solver[night] && <span>solver {row.solver[night]}</span>}
    </span>
  );
}

function Dates({ runs, width }: { runs: Heatmap["runs"]; width: number }) {
  const every = Math.ceil(runs.length / Math.max(1, Math.floor(width / 70)));
  const step = every >= 28 ? 28 * DAY : DAY;
  return (
    <div class="heat-dates">
      {runs.map(
        (run, night) =>
          night % every === 0 &&
          (1 - night / runs.length) * width > 50 && (
            <a key={run.run} href={links.run(run.run)} style={{ left: `${(100 * night) / runs.length}%` }}>
              {dateLabel(seconds(run.date), step)}
            </a>
          ),
      )}
    </div>
  );
}

function Names({ target, rows }: Pick<Props, "target" | "rows">) {
  return (
    <div class="heat-names">
      {rows.map((row) => {
        const { name, direction, details } = describe(row);
        return (
          <a key={row.problem} href={links.history(target, row.problem)} title={row.problem}>
            <span>
              {name} {!row.layer && <span class="muted">{details}</span>}
            </span>
            <span class="direction">{direction}</span>
          </a>
        );
      })}
    </div>
  );
}

export function HeatGrid({ target, runs, rows, bySolver }: Props) {
  const cells = useRef<HTMLDivElement>(null);
  const cursor = useRef<HTMLElement>(null);
  const width = useWidth(cells);
  const [[row, night], setPlace] = useState([-1, runs.length - 1]);
  const styles = useMemo(() => (bySolver ? stylesOf(rows) : null), [rows, bySolver]);
  const names = useMemo(() => <Names target={target} rows={rows} />, [target, rows]);
  const tiles = useMemo(
    () =>
      Array.from({ length: Math.ceil(rows.length / TILE_ROWS) }, (_, i) =>
        rows.slice(i * TILE_ROWS).slice(0, TILE_ROWS),
      ),
    [rows],
  );
  const selected = rows[row];

  function moveTo(toRow: number, toNight: number) {
    const clamp = (value: number, count: number) => Math.max(0, Math.min(count - 1, Math.floor(value)));
    setPlace([clamp(toRow, rows.length), clamp(toNight, runs.length)]);
  }
  function point(event: MouseEvent) {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    moveTo((event.clientY - box.top) / ROW_HEIGHT, ((event.clientX - box.left) / box.width) * runs.length);
  }
  function open() {
    if (selected) navigate(links.history(target, selected.problem));
  }
  function press(event: KeyboardEvent) {
    if (event.key === "Enter") open();
    const step = event.altKey ? undefined : ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo(row + step[0], night + step[1]);
    requestAnimationFrame(() => cursor.current?.scrollIntoView({ block: "nearest" }));
  }

  return (
    <div class="card heat">
      <div class="heat-head">
        <div class="readout" role="status">
          <Readout row={selected} night={night} runs={runs} />
        </div>
        <Dates runs={runs} width={width} />
      </div>
      {names}
      <div
        ref={cells}
        class="heat-cells"
        role="application"
        aria-label="Layers by nights"
        tabIndex={0}
        onPointerMove={point}
        onPointerDown={point}
        // A finger cannot hover, so a tap only reads the cell.
        onPointerUp={(event) => event.pointerType === "mouse" && event.button === 0 && open()}
        onKeyDown={press}
      >
        {tiles.map((tile, i) => (
          <Tile key={i} rows={tile} width={width} styles={styles} />
        ))}
        {selected && (
          <i
            ref={cursor}
            style={{ top: row * ROW_HEIGHT, left: (night * width) / runs.length, width: width / runs.length }}
          />
        )}
      </div>
    </div>
  );
}
