#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/detect/finding.h"
#include "server/store/ids.h"

namespace convwatch::server {

// A row of `findings`. One of `withdrawn_findings` has no layer, and of `finding` only kind and first_bad.
struct FindingRow {
  std::int64_t id = 0;
  std::optional<std::int64_t> incident;
  Id series = 0;
  Id layer = 0;
  std::optional<FindingState> triage;
  BuildId anchor = 0;
  Finding finding;
  bool withdrawn = false;
};

// `clauses` is the statement after "FROM findings f".
std::vector<FindingRow> select_finding_rows(db::Connection& db, std::string_view clauses,
                                            const db::Parameters& parameters);

std::vector<FindingRow> select_withdrawn_rows(db::Connection& db, const std::vector<Id>& series);

void insert_finding_rows(db::Connection& db, Id target, std::span<const FindingRow> rows);

}  // namespace convwatch::server
