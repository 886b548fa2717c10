#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/timestamp.h"
#include "server/detect/finding.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

// A finding with the names that a reader needs.
struct FindingRecord {
  std::int64_t id = 0;
  std::optional<std::int64_t> incident;
  std::string target;
  std::string branch;
  std::int32_t series = 0;
  std::string problem;
  std::string layer;
  std::int64_t count = 1;
  FindingState state = FindingState::open;
  Finding finding;
  std::optional<std::string> last_good;  // build labels
  std::string first_bad;
  Timestamp first_bad_date;
  std::optional<std::string> now_since;
};

// `clauses` is the statement from WHERE on. It may use findings f, t.name, s.problem, l.name, l.count, and
// the first bad build's b.label and b.date.
std::vector<FindingRecord> select_findings(db::Connection& db, std::string_view clauses,
                                           const db::Parameters& parameters);

// In that order.
std::vector<FindingRecord> findings_with_ids(db::Connection& db, std::span<const std::int64_t> ids);

}  // namespace convwatch::server
