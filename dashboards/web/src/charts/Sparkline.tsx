import { formatTime, NOTABLE_CHANGE } from "../model/format";
import { logRange } from "./axes";

const [WIDTH, HEIGHT, MARGIN] = [150, 34, 4];

/** Times in order, on a log scale. */
export function Sparkline({ times }: { times: number[] }) {
  const shown = times.filter((ms) => ms > 0);
  const [first, last] = [shown[0], shown.at(-1)];
  if (first === undefined || last === undefined) return null;
  const [low, high] = logRange(shown, 1.3);
  const x = (i: number) =>
    WIDTH - MARGIN - ((shown.length - 1 - i) / Math.max(1, shown.length - 1)) * (WIDTH - 2 * MARGIN);
  const y = (ms: number) => HEIGHT * (1 - Math.log(ms / low) / Math.log(high / low));
  const colour = last > first * (1 + NOTABLE_CHANGE) ? "var(--bad)" : "var(--series-0)";
  return (
    <svg
      class="sparkline"
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      role="img"
      aria-label={`From ${formatTime(first)} to ${formatTime(last)} over ${shown.length} runs`}
    >
      <polyline points={shown.map((ms, i) => `${x(i)},${y(ms)}`).join(" ")} fill="none" stroke={colour} />
      <circle cx={x(shown.length - 1)} cy={y(last)} r="2.5" fill={colour} />
    </svg>
  );
}
