#include "server/tracking/incidents/incidents.h"

#include <fmt/core.h>

#include "server/detect/hash.h"
#include "server/store/incidents/late_store.h"
#include "server/tracking/incidents/settle.h"

namespace convwatch::server {

void refresh_summaries(db::Connection& db, std::span<IncidentRecord> incidents) {
  for (IncidentRecord& incident : incidents) {
    if (std::exchange(incident.stale, false))
      incident.summary = write_summary(db, incident.id).value_or(incident.summary);
  }
}

std::string version_of(const IncidentRecord& incident, std::size_t log_entries) {
  const std::string content =
      fmt::format("{} {} {} {} {}", name_of(incident.state), name_of(incident.confidence),
                  incident.finding_count, incident.cost_ms, incident.summary);
  return fmt::format("\"{}-{:08x}\"", log_entries, hash_bytes(content));
}

TriageOutcome apply_triage(db::Connection& db, MemoryCache& cache, const IncidentRecord& incident,
                           const Triage& triage, std::string_view author,
                           std::optional<std::string_view> seen) {
  TargetSession session(db, cache, incident.target_id);
  IncidentRecord now = find_incident(db, incident.id).value();
  if (seen) {
    refresh_summaries(db, {&now, 1});
    if (seen->find(version_of(now, read_triage_log(db, now.id).size())) == std::string_view::npos)
      return TriageOutcome::stale_view;
  }
  if (now.state == FindingState::fixed &&
      (triage.state == FindingState::acknowledged || triage.state == FindingState::accepted))
    return TriageOutcome::already_fixed;

  log_triage(db, now.id, triage, author);
  if (triage.state && now.cause == Cause::late) {
    rule_on_late_incident(db, now.id, *triage.state);
  } else if (triage.state) {
    rule_on_findings(db, now.id, *triage.state);
    session.ledger().incidents.insert(now.id);
    settle(session, Announce::corrections);
  }
  session.commit();
  return TriageOutcome::applied;
}

}  // namespace convwatch::server
