// How layers, solvers and changes look wherever they appear.
import type { ComponentChildren } from "preact";
import type { Reading, Solver } from "../api/types";
import { ABSENT, formatRatio, formatSolver, formatTime, NOTABLE_CHANGE, webAddress } from "../model/format";
import { describe, type Named } from "../model/problem";
import { links, type Where } from "../router";
import { StatusBadge } from "./badges";

export const Absent = () => <span class="muted">{ABSENT}</span>;

export function LayerLink({ of, where, note }: { of: Named & { count?: number }; where: Where; note?: string }) {
  const { name, direction, details } = describe(of);
  return (
    <div class="layer">
      <a href={links.history(where, of.problem)} title={of.problem}>
        {name} <span class="direction">{direction}</span>
      </a>
      <small>
        {details}
        {(of.count ?? 1) > 1 && ` · used ${of.count}×`}
        {note && ` · ${note}`}
      </small>
    </div>
  );
}

/** A ratio where more is worse. */
export function Change({ ratio }: { ratio: number | null | undefined }) {
  if (ratio == null) return <Absent />;
  if (Math.abs(ratio - 1) < NOTABLE_CHANGE) return <span class="muted">{formatRatio(ratio)}</span>;
  return (
    <span class={`change ${ratio > 1 ? "bad" : "good"}`}>
      <span aria-hidden="true">{ratio > 1 ? "▲" : "▼"}</span> {formatRatio(ratio)}
    </span>
  );
}

export function SolverName({ solver }: { solver: Solver | null | undefined }) {
  if (!solver) return <Absent />;
  return (
    <span class="solver" title={[formatSolver(solver), solver.config].filter(Boolean).join("\n")}>
      {solver.id} {solver.name !== solver.id && <span class="muted">{solver.name}</span>}
    </span>
  );
}

export function SolverChange({ from, to }: { from?: Solver | null; to?: Solver | null }) {
  if (!from || !to) return <SolverName solver={to ?? from} />;
  const retuned = (from.config ?? "") !== (to.config ?? "");
  return (
    <span class="transition">
      {from.id !== to.id && <span title={formatSolver(from)}>{from.id} → </span>}
      <SolverName solver={to} />
      {from.id === to.id && retuned && <span title={`${from.config ?? ""} → ${to.config ?? ""}`}> (retuned)</span>}
    </span>
  );
}

export function TimeOrStatus({ reading }: { reading: Reading | null }) {
  if (!reading) return <Absent />;
  return reading.status === "ok" ? <>{formatTime(reading.time_ms)}</> : <StatusBadge status={reading.status} />;
}

/** A link to an address that a user gave; plain text unless it is a web address. */
export function OutsideLink({ to, children }: { to: string | undefined; children: ComponentChildren }) {
  const href = webAddress(to);
  if (!href) return <>{children}</>;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children} ↗
    </a>
  );
}
