#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/explain/incident_facts.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

// Nothing for an incident without findings.
std::optional<IncidentFacts> read_incident_facts(db::Connection& db, std::int64_t incident);

// Writes the summary and cost of these incidents from their findings as they now stand.
void refresh_summaries(db::Connection& db, const std::vector<std::int64_t>& incidents);

// What the first bad result of each of these findings said, in their order; empty for one that had none.
// Only problem, detail, diagnosis, conditions and reproduce are filled in.
std::vector<Result> read_first_bad_results(db::Connection& db, const std::vector<std::int64_t>& findings);

// The targets, of those that match a LIKE pattern, that ran the incident's problems around its first bad
// build.
std::vector<OtherTarget> read_other_targets(db::Connection& db, std::int64_t incident,
                                            const std::vector<std::string>& visible);

}  // namespace convwatch::server
