#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "server/detect/finding_row.h"
#include "server/store/ids.h"
#include "server/store/line.h"

// The rows that reconciling reads and writes.
namespace convwatch::server {

// Those of the series that a build from `date` on last changed.
std::vector<FindingRow> rows_changed_from(db::Connection& db, std::string_view branch,
                                          std::span<const Id> series, Timestamp date);

// The rows that the updates may continue: those of the same identity, and withdrawn ones of their series.
std::vector<FindingRow> rows_related_to(db::Connection& db, std::string_view branch,
                                        std::span<const FindingUpdate> updates);

// Stores the rows, in place of any stored or withdrawn ones with their ids.
void write_finding_rows(db::Connection& db, const Line& line, std::span<const FindingRow> rows);

// The same finding on the nearest of `branches` that has it, if a ruling on it is in force there.
std::optional<FindingRow> ruled_row_on(db::Connection& db, std::span<const std::string> branches,
                                       const FindingUpdate& update);

void copy_ruling(db::Connection& db, std::int64_t from, std::int64_t to);

void withdraw_findings(db::Connection& db, std::span<const std::int64_t> ids);

// For each series, the first bad builds of the slowdowns that people have dismissed.
std::unordered_map<Id, std::vector<BuildId>> dismissed_slowdowns(db::Connection& db, std::string_view branch,
                                                                 std::span<const Id> series);

}  // namespace convwatch::server
