#include "server/tracking/incidents/settle.h"

#include "server/detect/ruling.h"
#include "server/explain/explanation.h"
#include "server/store/incidents/incident_evidence.h"
#include "server/store/incidents/incident_writer.h"
#include "server/store/incidents/triage_store.h"
#include "server/store/messages/outbox.h"
#include "server/tracking/incidents/reconcile_incidents.h"

namespace convwatch::server {
namespace {

bool is_ruled(FindingState state) {
  return state != FindingState::open && state != FindingState::fixed;
}

// Nobody is woken for a suspicion, or for what they have ruled on.
std::optional<Notification> message_for(const SettledIncident& incident, Announce announce, bool drained) {
  const IncidentStatus& before = incident.before;
  const IncidentStatus& now = incident.now;
  if (announce == Announce::nothing) return std::nullopt;
  if (incident.retracted && !drained) return Notification{.event = IncidentEvent::fixed};
  if (now.confidence != Confidence::confirmed) return std::nullopt;
  if (announce == Announce::all && !incident.inherited && now.is_alarm() && !before.is_alarm())
    return Notification{.occasion = is_ruled(before.state) ? Occasion::always : Occasion::change};
  if (is_unresolved(now.state) && before.state == FindingState::fixed)
    return Notification{.occasion = Occasion::correction};
  // An incident whose findings live on in another is not fixed.
  if (now.state == FindingState::fixed && before.state != FindingState::fixed &&
      !(incident.withdrawn && drained))
    return Notification{.event = IncidentEvent::fixed};
  return std::nullopt;
}

void tell(db::Connection& db, const std::string& target, const SettledIncident& incident, Announce announce,
          bool drained) {
  std::optional<Notification> message = message_for(incident, announce, drained);
  // One that is withdrawn keeps its last summary, so each has to have one.
  std::optional<std::string> summary;
  if (message || incident.summary.empty()) {
    summary = write_summary(db, incident.id);
    save_summary(db, incident.id, summary);
  }
  if (message) {
    message->incident = incident.id;
    message->target = target;
    message->summary =
        summary.value_or("Withdrawn, as the runs and thresholds no longer show it: " + incident.summary);
    if (incident.retracted) message->summary.insert(0, "Withdrawn, as the runs no longer confirm it: ");
    enqueue_notification(db, *message);
  }
  if (announce == Announce::all && is_unresolved(incident.now.state))
    enqueue_improvement(db, incident.id, target);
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
  for (const SettledIncident& incident : settle_incidents(db, std::vector(changed.begin(), changed.end()))) {
    const bool reopened = is_ruled(incident.before.state) && incident.now.state == FindingState::open;
    if (lapsed.contains(incident.id) || (reopened && announce == Announce::all))
      log_triage(db, incident.id, {.state = FindingState::open}, "convwatch");
    tell(db, session.target().name, incident, announce, drained.contains(incident.id));
  }
}

void settle_ruling(db::Connection& db, const std::string& target, std::int64_t incident) {
  for (const SettledIncident& settled : settle_incidents(db, {&incident, 1}))
    tell(db, target, settled, Announce::corrections, false);
}

}  // namespace convwatch::server
