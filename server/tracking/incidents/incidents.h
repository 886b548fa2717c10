#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/incidents/incident_reader.h"
#include "server/store/incidents/triage_store.h"
#include "server/store/incidents/twins.h"

// Incidents as people see them, and rule on them.
namespace convwatch::server {

// Writes the summaries that are stale. It stores nothing.
void refresh_summaries(db::Connection& db, std::span<IncidentRecord> incidents);

// Changes whenever something does that a ruling could rest on. The summary must be fresh.
std::string version_of(const IncidentRecord& incident, std::size_t log_entries, std::span<const Twin> twins);

enum class TriageOutcome {
  applied,
  already_fixed,  // which cannot be acknowledged or accepted
  stale_view,
};

struct Decision {
  Triage triage;
  bool with_twins = false;  // those that are not fixed, and on an allowed target
  std::string author;
  // A text that holds versions. The present one must be among them; without twins, only its own part.
  std::optional<std::string> seen;
  // LIKE patterns of the targets that the author may see, and may rule on.
  std::vector<std::string> visible;
  std::vector<std::string> allowed;
};

// Applies and logs a decision on an existing incident, whole or not at all, in a transaction of its own.
// Throws Busy.
TriageOutcome apply_triage(db::Connection& db, const IncidentRecord& incident, const Decision& decision);

}  // namespace convwatch::server
