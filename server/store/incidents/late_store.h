#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/detect/builds/shards.h"
#include "server/detect/finding.h"
#include "server/store/ids.h"

// Incidents for nightlies that did not arrive. They have no findings.
namespace convwatch::server {

struct LateIncident {
  std::int64_t id = 0;
  FindingState state = FindingState::open;
  Timestamp due;
  std::string summary;
  std::optional<std::chrono::seconds> seen_silence;  // by whoever dismissed it
};

struct SuiteArrivals {
  Id id = 0;
  Id target = 0;
  std::string name;
  std::string branch;
  bool retired = false;          // or the branch is tracked no more
  std::vector<RunArrival> runs;  // its newest complete ones and shards on the branch
  std::optional<LateIncident> latest;
};

// One for each suite and branch.
std::vector<SuiteArrivals> read_arrivals(db::Connection& db, std::optional<Id> only_target);

// Whether the run is a shard whose set is not whole yet, in a suite with a late incident that stands.
bool is_part_of_late_suite(db::Connection& db, Id run);

// The rest needs the target's lock.

std::int64_t insert_late_incident(db::Connection& db, const SuiteArrivals& suite, Timestamp due,
                                  std::string_view summary);

void close_late_incident(db::Connection& db, std::int64_t incident);

// Does nothing to one that is closed.
void rule_on_late_incident(db::Connection& db, std::int64_t incident, FindingState state);

}  // namespace convwatch::server
