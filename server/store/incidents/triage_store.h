#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/detect/finding.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

// What is absent stays as it is.
struct Triage {
  std::optional<FindingState> state;  // never fixed: only a run can say that
  std::optional<std::string> note;
  std::optional<std::string> ticket;
};

struct TriageEntry {
  Timestamp at;
  std::string author;
  Triage triage;
};

// All but the last need the lock of the incident's target.

// Records an entry in the log, with its note and ticket.
void log_triage(db::Connection& db, std::int64_t incident, const Triage& triage, std::string_view author);

// Rules on the findings that the incident has now, as they stand; `open` takes the rulings back.
void rule_on_findings(db::Connection& db, std::int64_t incident, FindingState state);

// Oldest first.
std::vector<TriageEntry> read_triage_log(db::Connection& db, std::int64_t incident);

}  // namespace convwatch::server
