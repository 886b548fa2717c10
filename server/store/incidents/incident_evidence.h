#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/detect/incident_facts.h"
#include "server/store/db/connection.h"

// What an incident is explained from.
namespace convwatch::server {

// Nothing for an incident without findings.
std::optional<IncidentFacts> read_incident_facts(db::Connection& db, std::int64_t incident);

// The result behind a finding as it stands.
struct TellingResult {
  Result result;        // only problem, detail, diagnosis, conditions and reproduce
  std::string library;  // of its run's environment
};

// For each of the findings, in their order; empty but for the problem where there was no result.
std::vector<TellingResult> read_telling_results(db::Connection& db, std::span<const std::int64_t> findings);

}  // namespace convwatch::server
