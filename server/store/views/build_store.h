#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/detect/builds/step_time.h"
#include "server/detect/builds/timeline.h"
#include "server/store/runs/run_store.h"

namespace convwatch::server {

struct BuildFilter {
  std::string target;
  std::string branch;
  std::optional<std::string> label;
  std::optional<Id> after;  // the last build of the previous page
  std::int64_t limit = 1;
};

// Those with a run that is not excluded, newest first.
std::vector<BuildKey> list_builds(db::Connection& db, const BuildFilter& filter);

// The runs of the same suite in the build that a run's step time is held against: the one before its
// own or, on an untracked branch, its base. A build in which the suite is complete is preferred.
std::vector<Id> runs_before(db::Connection& db, const RunRecord& run);

// A run without results has no entry.
using TimesByRun = std::unordered_map<Id, std::vector<LayerTime>>;
TimesByRun read_layer_times(db::Connection& db, std::span<const Id> runs);

}  // namespace convwatch::server
