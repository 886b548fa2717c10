import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { usePatch } from "../../api/resource";
import type { IncidentDetail, Triage, TriageEntry } from "../../api/types";
import { formatMoment, words } from "../../model/format";
import { useCaller, useMayTriage } from "../../session";
import { SignIn } from "../../ui/SignIn";
import { InlineError } from "../../ui/states";
import { RetireButton } from "../../ui/suite";
import { OutsideLink } from "../../ui/values";

const ACTIONS: { state: NonNullable<Triage["state"]>; label: string; hint: string }[] = [
  { state: "acknowledged", label: "Acknowledge", hint: "Someone is on it; a fix closes it." },
  { state: "accepted", label: "Accept", hint: "The new normal: the baseline moves." },
  { state: "false_alarm", label: "False alarm", hint: "Nothing was wrong." },
  { state: "open", label: "Reopen", hint: "Undo the triage." },
];

function TriageForm({ incident }: { incident: IncidentDetail }) {
  const [note, setNote] = useState("");
  const [ticket, setTicket] = useState(incident.ticket ?? "");
  const [savedTicket, setSavedTicket] = useState(ticket);
  const { patch, busy, error } = usePatch();
  const actions =
    incident.state === "fixed" || incident.withdrawn ? [] : ACTIONS.filter(({ state }) => state !== incident.state);

  async function save(state?: Triage["state"]) {
    // Only what was edited is sent, so that a colleague's newer ticket stays.
    const body: Triage = {
      state,
      note: note.trim() || undefined,
      ticket: ticket === savedTicket ? undefined : ticket.trim(),
    };
    if (!(await patch(`/incidents/${incident.id}`, body))) return;
    setNote("");
    setSavedTicket(ticket);
  }

  return (
    <>
      <textarea
        aria-label="Note"
        placeholder="Note"
        rows={2}
        value={note}
        onInput={(e) => setNote(e.currentTarget.value)}
      />
      <div class="joined">
        <input
          type="url"
          aria-label="Ticket link"
          placeholder="Ticket link"
          value={ticket}
          onInput={(event) => setTicket(event.currentTarget.value)}
        />
        <button disabled={busy || (!note.trim() && ticket === savedTicket)} onClick={() => void save()}>
          Save
        </button>
      </div>
      <div class="choices">
        {actions.map(({ state, label, hint }) => (
          <Fragment key={state}>
            <button
              class={state === "acknowledged" && incident.state === "open" ? "primary" : ""}
              disabled={busy}
              onClick={() => void save(state)}
            >
              {label}
            </button>
            <small class="muted">{hint}</small>
          </Fragment>
        ))}
      </div>
      {incident.cause === "late" && <RetireButton target={incident.target} suite={incident.suite} />}
      <InlineError error={error} />
    </>
  );
}

function LogEntry({ entry }: { entry: TriageEntry }) {
  return (
    <li>
      <small class="muted dotted">
        <b>{entry.by}</b>
        {entry.state && <span>{entry.state === "open" ? "reopened" : words(entry.state)}</span>}
        {entry.ticket !== undefined && <span>{entry.ticket ? "set the ticket" : "removed the ticket"}</span>}
        <span>{formatMoment(entry.at)}</span>
      </small>
      {entry.note && <p class="note">{entry.note}</p>}
    </li>
  );
}

export function TriagePanel({ incident }: { incident: IncidentDetail }) {
  const caller = useCaller();
  const allowed = useMayTriage();
  return (
    <div class="card triage">
      {allowed && <TriageForm incident={incident} />}
      {!allowed && caller && (
        <>
          <p>{caller.name ? `The token of ${caller.name} may not triage.` : "Sign in to triage this incident."}</p>
          <SignIn />
        </>
      )}
      {incident.ticket && <OutsideLink to={incident.ticket}>{incident.ticket}</OutsideLink>}
      {incident.log.length > 0 && (
        <ol class="log" aria-label="Triage log">
          {[...incident.log].reverse().map((entry, i) => (
            <LogEntry key={i} entry={entry} />
          ))}
        </ol>
      )}
    </div>
  );
}
