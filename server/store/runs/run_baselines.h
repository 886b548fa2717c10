#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/detect/verdict.h"
#include "server/store/ids.h"

// What runs were judged against. A run that arrives in order gets this from the analysis.
namespace convwatch::server {

// The part of a history that lies before a run: on a tracked branch its own, and on another its base's.
struct RunPast {
  std::string branch;
  std::vector<Id> inherited;  // builds of other branches
  Timestamp until;            // the date of the last build
  Id own_build = 0;           // which is no part of it
};

RunPast past_of(db::Connection& db, Id run);

// Works it out from the stored results.
RunBaseline find_baseline(db::Connection& db, Id run);

void save_baseline(db::Connection& db, Id run, const RunBaseline& baseline);

// For runs whose history has changed.
void forget_baselines(db::Connection& db, std::span<const Id> runs);

// Stores some of those that are not known, and returns how many results that took.
std::int64_t fill_in_baselines(db::Connection& db, Id target, std::int64_t most_results);

}  // namespace convwatch::server
