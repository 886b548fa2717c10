import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { hasStatus } from "../../api/client";
import { usePatch } from "../../api/resource";
import type { IncidentDetail, Triage, TriageEntry } from "../../api/types";
import { formatMoment, plural, words } from "../../model/format";
import { mayTriage, useCaller, useMayTriage } from "../../session";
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

/** An incident, and the version of it that the reader sees. */
export interface Tagged {
  incident: IncidentDetail;
  etag: string | null;
}

const STALE = new Error(
  "Nothing was saved: this incident or a twin changed while the page was open. It now shows the change; read it, and decide again.",
);

function TriageForm({ incident, etag }: Tagged) {
  const [note, setNote] = useState("");
  const [editedTicket, setTicket] = useState<string>();
  const ticket = editedTicket ?? incident.ticket ?? "";
  const newTicket = ticket.trim() === (incident.ticket ?? "") ? undefined : ticket.trim();
  const { patch, busy, error } = usePatch();
  const caller = useCaller();
  const lasting = incident.twins.filter(({ state }) => state !== "fixed");
  const twins = lasting.filter(({ target }) => mayTriage(caller, target));
  const [together, setTogether] = useState(false);
  const ruled = [incident, ...(together ? twins : [])];
  // Every button keeps its place, so that none moves under the pointer between two clicks.
  const actions = incident.state === "fixed" || incident.withdrawn ? [] : ACTIONS;

  async function save(state?: Triage["state"]) {
    const body: Triage = { state, note: note.trim() || undefined, ticket: newTicket, twins: together || undefined };
    const overwrites = state !== undefined || newTicket !== undefined; // a note only adds to the log
    if (!(await patch(`/incidents/${incident.id}`, body, overwrites ? etag : null))) return;
    setNote("");
    setTicket(undefined);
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
        <button disabled={busy || (!note.trim() && newTicket === undefined)} onClick={() => void save()}>
          Save
        </button>
      </div>
      {twins.length > 0 && actions.length > 0 && (
        <label class="check">
          <input type="checkbox" checked={together} onChange={(event) => setTogether(event.currentTarget.checked)} />
          {twins.length < lasting.length
            ? `Also for the ${plural(twins.length, "twin")} that this token may triage, of ${lasting.length}`
            : `Also for its ${twins.length > 1 ? plural(twins.length, "twin") : "twin"}`}
        </label>
      )}
      <div class="choices">
        {actions.map(({ state, label, hint }) => (
          <Fragment key={state}>
            <button
              class={state === "acknowledged" && incident.state === "open" ? "primary" : ""}
              disabled={busy || ruled.every((one) => one.state === state)}
              onClick={(event) => event.detail < 2 && void save(state)}
            >
              {label}
            </button>
            <small class="muted">{hint}</small>
          </Fragment>
        ))}
      </div>
      {incident.cause === "late" && (
        <RetireButton target={incident.target} suite={incident.suite} branch={incident.branch} />
      )}
      <InlineError error={hasStatus(error, 412) ? STALE : error} />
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

export function TriagePanel({ incident, etag }: Tagged) {
  const caller = useCaller();
  const allowed = useMayTriage(incident.target);
  return (
    <div class="card triage">
      {allowed && <TriageForm incident={incident} etag={etag} />}
      {!allowed && caller && (
        <>
          <p>
            {caller.name
              ? `The token of ${caller.name} may not triage ${incident.target}.`
              : "Sign in to triage this incident."}
          </p>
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
