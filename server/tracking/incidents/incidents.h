#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/store/incidents/incident_reader.h"
#include "server/store/incidents/triage_store.h"
#include "server/tracking/target_memory.h"

// Incidents as people see them, and rule on them.
namespace convwatch::server {

// Writes the summaries that are stale. It stores nothing.
void refresh_summaries(db::Connection& db, std::span<IncidentRecord> incidents);

// Changes whenever something does that a ruling could rest on. The summary must be fresh.
std::string version_of(const IncidentRecord& incident, std::size_t log_entries);

enum class TriageOutcome {
  applied,
  already_fixed,  // which cannot be acknowledged or accepted
  stale_view,
};

// Applies and logs a decision on an existing incident, in a transaction of its own. With `seen`, a text that
// holds versions, it does so only if the present one is among them. Throws Busy.
TriageOutcome apply_triage(db::Connection& db, MemoryCache& cache, const IncidentRecord& incident,
                           const Triage& triage, std::string_view author,
                           std::optional<std::string_view> seen);

}  // namespace convwatch::server
