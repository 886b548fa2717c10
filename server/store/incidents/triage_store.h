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

// Applies and records a decision on an existing incident, within a transaction. Returns false, having changed
// nothing, if it would acknowledge or accept one that is fixed.
bool apply_triage(db::Connection& db, std::int64_t incident, const Triage& triage, std::string_view author);

// Oldest first.
std::vector<TriageEntry> read_triage_log(db::Connection& db, std::int64_t incident);

}  // namespace convwatch::server
