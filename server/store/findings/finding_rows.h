#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "server/detect/finding_row.h"
#include "server/store/ids.h"

// The rows that reconciling reads and writes.
namespace convwatch::server {

// Those of the series that a build from `date` on last changed.
std::vector<FindingRow> rows_changed_from(db::Connection& db, std::span<const Id> series, Timestamp date);

// The rows that the updates may continue: those of the same identity, and withdrawn ones of their series.
std::vector<FindingRow> rows_related_to(db::Connection& db, std::span<const FindingUpdate> updates);

// Stores the rows, in place of any stored or withdrawn ones with their ids.
void write_finding_rows(db::Connection& db, Id target, std::span<const FindingRow> rows);

void withdraw_findings(db::Connection& db, std::span<const std::int64_t> ids);

// For each series, the first bad builds of the slowdowns that people have dismissed.
std::unordered_map<Id, std::vector<BuildId>> dismissed_slowdowns(db::Connection& db,
                                                                 std::span<const Id> series);

}  // namespace convwatch::server
