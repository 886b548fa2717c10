#pragma once

#include <optional>
#include <vector>

#include "server/store/runs/evidence.h"
#include "server/store/runs/run_baselines.h"
#include "server/tracking/baseline_tally.h"
#include "server/tracking/target_session.h"

namespace convwatch::server {

struct NewRun {
  RunStamp stamp;
  std::vector<SeriesSighting> sightings;  // by series
  std::vector<Id> new_series;             // which no earlier run has held
  TargetMemory::Members members;
  std::optional<Id> step_of_set;       // for a shard: the series of its suite's step time
  std::optional<Timestamp> disturbed;  // see place_new_run()
};

struct RunAnalysis {
  RunBaseline baseline;
  bool deferred = false;  // to the backlog
  Timestamp from;         // the history has changed from this date on
};

// Adds a run of the session's branch, which has just been stored, to the timeline and the findings. The
// caller settles. `times` may be null.
RunAnalysis judge_in_history(TargetSession& session, NewRun run, BaselineTimes* times);

// The same once a run has been excluded or restored. Returns the date from which the history has changed.
Timestamp judge_exclusion(TargetSession& session, Id run);

// Analyses the branch anew from a date on, once it has gained runs or what it inherits has changed. Returns
// the date from which its history has changed.
Timestamp judge_anew(TargetSession& session, Timestamp from);

}  // namespace convwatch::server
