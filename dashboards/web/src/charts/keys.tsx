// The samples in a legend.
import type { SolverStyle } from "./solvers";

export function SolverKey({ style }: { style: SolverStyle }) {
  return (
    <svg class="key" viewBox="-1.4 -1.4 2.8 2.8" aria-hidden="true">
      <path d={style.shape} fill={`var(--${style.colour})`} />
    </svg>
  );
}

export function LineKey({ dash, colour = "muted" }: { dash: readonly number[]; colour?: string }) {
  return (
    <svg class="key line" viewBox="0 0 24 12" aria-hidden="true">
      <path d="M0 6H24" stroke={`var(--${colour})`} stroke-width="1.5" stroke-dasharray={dash.join(" ")} />
    </svg>
  );
}
