#pragma once

#include <functional>
#include <span>
#include <vector>

#include "server/tracking/target_memory.h"

// Folds series again from their stored results. It writes nothing.
namespace convwatch::server {

struct ReplayPlan {
  Timestamp from = kBeforeAnyBuild;  // each series starts at its latest checkpoint before this
  const BuildRuns* last = nullptr;   // to fold; by default the newest

  // Is shown each build that has sightings, with the fold as it was before that.
  std::function<void(Id series, const BuildRuns&, const Fold&)> observe;
};

struct Replay {
  std::vector<Track> tracks;  // in the order of the series
  // The findings that were open at `from` as they then stood, and what each later step changed.
  std::vector<FindingUpdate> updates;
  std::vector<Checkpoint> checkpoints;
};

// The dictionary must have loaded the series.
Replay replay(db::Connection& db, const TargetMemory& memory, const TargetThresholds& thresholds,
              std::span<const Id> series, const ReplayPlan& plan);

// Splits series into batches whose replay from a date takes a fraction of a second, and little memory. A
// suite's step time, which needs all the suite's results, is a batch of its own. Loads the series.
std::vector<std::vector<Id>> replay_batches(db::Connection& db, TargetMemory& memory,
                                            std::span<const Id> series, Timestamp from);

}  // namespace convwatch::server
