#include "server/tracking/settle.h"

#include "server/explain/explanation.h"
#include "server/store/incidents/incident_evidence.h"
#include "server/store/incidents/incident_writer.h"
#include "server/store/incidents/triage_store.h"
#include "server/store/messages/outbox.h"
#include "server/tracking/reconcile_incidents.h"

namespace convwatch::server {
namespace {

bool is_ruled(FindingState state) {
  return state != FindingState::open && state != FindingState::fixed;
}

// Nobody is woken for a suspicion. The outbox drops `fixed` for an incident that it never opened.
std::optional<IncidentEvent> event_of(const SettledIncident& incident, Announce announce, bool drained) {
  if (announce == Announce::all && incident.now.is_alarm() && !incident.before.is_alarm())
    return IncidentEvent::opened;
  const bool ended = incident.now.state == FindingState::fixed &&
                     incident.before.state != FindingState::fixed &&
                     incident.now.confidence == Confidence::confirmed;
  // An incident whose findings live on in another is not fixed.
  if (announce != Announce::nothing && ended && !(incident.withdrawn && drained)) return IncidentEvent::fixed;
  return std::nullopt;
}

}  // namespace

std::optional<std::string> write_summary(db::Connection& db, std::int64_t incident) {
  std::optional<IncidentFacts> facts = read_incident_facts(db, incident);
  return facts ? std::optional(explain(std::move(*facts)).summary) : std::nullopt;
}

void settle(TargetSession& session, Announce announce) {
  db::Connection& db = session.db();
  const std::set<std::int64_t> drained = regroup_incidents(session);
  const std::set<std::int64_t> changed = std::exchange(session.ledger().incidents, {});
  const std::set<std::int64_t> lapsed = std::exchange(session.ledger().lapsed, {});
  if (changed.empty()) return;
  for (SettledIncident& incident : settle_incidents(db, std::vector(changed.begin(), changed.end()))) {
    const bool reopened = is_ruled(incident.before.state) && incident.now.state == FindingState::open;
    if (lapsed.contains(incident.id) || (reopened && announce == Announce::all))
      log_triage(db, incident.id, {.state = FindingState::open}, "convwatch");
    const auto event = event_of(incident, announce, drained.contains(incident.id));
    // One that is withdrawn keeps its last summary, so each has to have one.
    if (!event && !incident.summary.empty()) continue;
    const std::optional<std::string> summary = write_summary(db, incident.id);
    save_summary(db, incident.id, summary);
    if (!event) continue;
    enqueue_notification(db, {.event = *event,
                              .incident = incident.id,
                              .target = session.target().name,
                              .summary = summary.value_or(incident.summary),
                              .again = event == IncidentEvent::opened && reopened});
  }
}

}  // namespace convwatch::server
