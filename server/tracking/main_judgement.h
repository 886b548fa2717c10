#pragma once

#include <optional>
#include <vector>

#include "server/store/runs/evidence.h"
#include "server/store/runs/run_baselines.h"
#include "server/tracking/target_session.h"

namespace convwatch::server {

struct NewRun {
  RunStamp stamp;
  std::vector<SeriesSighting> sightings;  // by series
  std::vector<Id> new_series;             // which no earlier run has held
  TargetMemory::Members members;
  std::optional<Timestamp> disturbed;  // see place_new_run()
};

struct RunAnalysis {
  RunBaseline baseline;
  bool deferred = false;  // to the backlog
};

// Adds a run of main, which has just been stored, to the timeline and the findings. The caller settles.
RunAnalysis judge_on_main(TargetSession& session, NewRun run);

// The same once a run has been excluded or restored.
void judge_exclusion(TargetSession& session, Id run);

}  // namespace convwatch::server
