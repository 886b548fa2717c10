#include "server/tracking/incidents/incidents.h"

#include <fmt/core.h>

#include <set>

#include "server/detect/hash.h"
#include "server/store/incidents/late_store.h"
#include "server/store/targets/target_lock.h"
#include "server/tracking/incidents/settle.h"

namespace convwatch::server {
namespace {

// How a version begins: the part that does not depend on twins.
std::string own_version(const IncidentRecord& incident, std::size_t log_entries) {
  const std::string content =
      fmt::format("{} {} {} {} {}", name_of(incident.state), name_of(incident.confidence),
                  incident.finding_count, incident.cost_ms, incident.summary);
  return fmt::format("\"{}-{:08x}", log_entries, hash_bytes(content));
}

// The twins as they stand once their targets are locked. Taking a lock never waits, so the order is free.
std::vector<Twin> lock_twins(db::Connection& db, std::int64_t incident,
                             const std::vector<std::string>& allowed) {
  std::set<Id> locked;
  for (;;) {
    std::vector<Twin> twins = read_twins(db, {&incident, 1}, allowed)[incident];
    const std::size_t held = locked.size();
    for (const Twin& twin : twins) {
      if (locked.insert(twin.target_id).second) lock_target(db, twin.target_id);
    }
    if (locked.size() == held) return twins;
  }
}

void rule(db::Connection& db, const IncidentRecord& incident, const Decision& decision) {
  log_triage(db, incident.id, decision.triage, decision.author);
  const std::optional<FindingState>& state = decision.triage.state;
  if (state && incident.cause == Cause::late) {
    rule_on_late_incident(db, incident.id, *state);
  } else if (state) {
    rule_on_findings(db, incident.id, *state);
    settle_ruling(db, incident.target, incident.id);
  }
}

}  // namespace

void refresh_summaries(db::Connection& db, std::span<IncidentRecord> incidents) {
  for (IncidentRecord& incident : incidents) {
    if (std::exchange(incident.stale, false))
      incident.summary = write_summary(db, incident.id).value_or(incident.summary);
  }
}

std::string version_of(const IncidentRecord& incident, std::size_t log_entries, std::span<const Twin> twins) {
  if (twins.empty()) return own_version(incident, log_entries) + '"';
  std::string content;
  for (const Twin& twin : twins)
    content +=
        fmt::format("{} {} {} {};", twin.id, name_of(twin.state), name_of(twin.confidence), twin.cost_ms);
  return fmt::format("{}-{:08x}\"", own_version(incident, log_entries), hash_bytes(content));
}

TriageOutcome apply_triage(db::Connection& db, const IncidentRecord& incident, const Decision& decision) {
  db::Transaction transaction(db, db::Transaction::Mode::probing);
  lock_target(db, incident.target_id);
  const std::vector<Twin> twins =
      decision.with_twins ? lock_twins(db, incident.id, decision.allowed) : std::vector<Twin>();
  IncidentRecord now = find_incident(db, incident.id).value();
  if (decision.seen) {
    refresh_summaries(db, {&now, 1});
    const std::size_t entries = read_triage_log(db, now.id).size();
    const std::string version =
        decision.with_twins ? version_of(now, entries, read_twins(db, {&now.id, 1}, decision.visible)[now.id])
                            : own_version(now, entries);
    if (decision.seen->find(version) == std::string::npos) return TriageOutcome::stale_view;
  }
  const std::optional<FindingState>& state = decision.triage.state;
  if (now.state == FindingState::fixed &&
      (state == FindingState::acknowledged || state == FindingState::accepted))
    return TriageOutcome::already_fixed;

  rule(db, now, decision);
  for (const Twin& twin : twins) {
    if (twin.state != FindingState::fixed) rule(db, find_incident(db, twin.id).value(), decision);
  }
  transaction.commit();
  return TriageOutcome::applied;
}

}  // namespace convwatch::server
