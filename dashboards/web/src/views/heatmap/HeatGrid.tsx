import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Heatmap } from "../../api/types";
import { dateLabel, DAY, seconds } from "../../charts/axes";
import { paintHeat, ROW_HEIGHT, stylesOf } from "../../charts/paintHeat";
import type { SolverStyles } from "../../charts/solvers";
import { useWidth } from "../../charts/width";
import { formatDay, formatTime } from "../../model/format";
import { nextChange, type HeatRow, type Place } from "../../model/heat";
import { nightIn } from "../../model/place";
import { describe, title } from "../../model/problem";
import { useObserved } from "../../observable";
import { links, usePlace, type Where } from "../../router";
import { theme } from "../../theme";
import { StatusBadge } from "../../ui/badges";
import { MoreRows } from "../../ui/Table";
import { Change } from "../../ui/values";

interface Props {
  where: Where;
  runs: Heatmap["runs"];
  rows: HeatRow[];
  bySolver: boolean;
}

// Browsers refuse a canvas that is too tall, so each holds this many rows.
const TILE_ROWS = 100;

const PAGE_ROWS = 20;

const HELP = "Click, tap or Enter opens a cell. Arrows, Home, End and the page keys move; N and P go to a change.";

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
  if (!row || !run) return <span class="muted">{HELP}</span>;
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
            <a
              key={run.run}
              tabIndex={-1}
              href={links.model(run.run)}
              style={{ left: `${(100 * night) / runs.length}%` }}
            >
              {dateLabel(seconds(run.date), step)}
            </a>
          ),
      )}
    </div>
  );
}

// The grid is one stop for the Tab key, so its names and dates are none.
function Names({ target, branch, rows }: Where & Pick<Props, "rows">) {
  return (
    <div class="heat-names">
      {rows.map((row) => {
        const { name, direction, details } = describe(row);
        return (
          <a key={row.problem} tabIndex={-1} href={links.history({ target, branch }, row.problem)} title={row.problem}>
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

function placeAfter(key: string, [row, night]: Place, { rows, bySolver }: Props): Place | undefined {
  if (key === "n" || key === "p")
    return nextChange(rows, row < 0 ? [0, 0] : [row, night], key === "n" ? 1 : -1, bySolver);
  const places: Record<string, Place> = {
    arrowup: [row - 1, night],
    arrowdown: [row + 1, night],
    arrowleft: [row, night - 1],
    arrowright: [row, night + 1],
    pageup: [row - PAGE_ROWS, night],
    pagedown: [row + PAGE_ROWS, night],
    home: [row, 0],
    end: [row, Infinity],
  };
  return places[key];
}

export function HeatGrid(props: Props) {
  const { runs, rows, bySolver } = props;
  const { target, branch } = props.where;
  const cells = useRef<HTMLDivElement>(null);
  const cursor = useRef<HTMLElement>(null);
  const width = useWidth(cells);
  const place = usePlace();
  const [hovered, setHovered] = useState<Place>();
  const [problem, at] = [place.get("row"), place.get("at")];
  const keptNight = nightIn(runs, at, place.get("date"));
  const keptRow = problem === null && keptNight >= 0 ? 0 : rows.findIndex((other) => other.problem === problem);
  const [row, night] = hovered ?? [keptRow, keptNight < 0 ? runs.length - 1 : keptNight];

  const [asked, setAsked] = useState(1);
  const tileCount = Math.max(asked, Math.ceil((keptRow + 1) / TILE_ROWS));
  const shown = useMemo(() => rows.slice(0, tileCount * TILE_ROWS), [rows, tileCount]);
  const styles = useMemo(() => (bySolver ? stylesOf(shown) : null), [shown, bySolver]);
  const names = useMemo(() => <Names target={target} branch={branch} rows={shown} />, [target, branch, shown]);
  const tiles = useMemo(
    () =>
      Array.from({ length: Math.ceil(shown.length / TILE_ROWS) }, (_, i) =>
        shown.slice(i * TILE_ROWS, (i + 1) * TILE_ROWS),
      ),
    [shown],
  );
  useLayoutEffect(() => cursor.current?.scrollIntoView({ block: "nearest" }), [keptRow]);

  function within([toRow, toNight]: Place): Place {
    const clamp = (value: number, count: number) => Math.max(0, Math.min(count - 1, Math.floor(value)));
    return [clamp(toRow, rows.length), clamp(toNight, runs.length)];
  }
  function under(event: MouseEvent): Place {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    return within([(event.clientY - box.top) / ROW_HEIGHT, ((event.clientX - box.left) / box.width) * runs.length]);
  }
  const named = ([toRow, toNight]: Place) => ({ row: rows[toRow]?.problem ?? "", at: runs[toNight]?.run ?? "" });
  function open(cell: Place) {
    const { row: key, at: run } = named(cell);
    if (key) place.leave(named(cell), links.history({ target, branch, at: run, date: runs[cell[1]]?.date }, key));
  }
  function press(event: KeyboardEvent) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") open([row, night]);
    const next = placeAfter(event.key.toLowerCase(), [row, night], props);
    if (!next) return;
    event.preventDefault();
    setHovered(undefined);
    place.move(named(within(next)));
  }
  // A finger cannot hover, so it moves the place itself.
  const point = (event: PointerEvent) =>
    event.pointerType === "mouse" ? setHovered(under(event)) : place.move(named(under(event)));

  return (
    <>
      <div class="card heat">
        <div class="heat-head">
          <div class="readout" role="status">
            <Readout row={rows[row]} night={night} runs={runs} />
          </div>
          <Dates runs={runs} width={width} />
        </div>
        {names}
        <div
          ref={cells}
          class="heat-cells"
          role="application"
          aria-label="Layers by nights"
          aria-description={HELP}
          tabIndex={0}
          onPointerMove={point}
          onPointerLeave={() => setHovered(undefined)}
          onClick={(event) => open(under(event))}
          onKeyDown={press}
        >
          {tiles.map((tile, i) => (
            <Tile key={i} rows={tile} width={width} styles={styles} />
          ))}
          {rows[row] && (
            <i
              ref={cursor}
              style={{ top: row * ROW_HEIGHT, left: (night * width) / runs.length, width: width / runs.length }}
            />
          )}
        </div>
      </div>
      {shown.length < rows.length && (
        <MoreRows left={rows.length - shown.length} onReached={() => setAsked(tileCount + 1)} />
      )}
    </>
  );
}
