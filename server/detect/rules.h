#pragma once

#include "server/detect/series_state.h"

// The rules that Detector::step applies; docs/detection.md describes them. Runs come fastest first.
namespace convwatch::server {

// Missing, failed and wrong results. `runs` may be empty.
void judge_status(SeriesState& state, Step& step, Runs runs);

void judge_wrong_candidates(SeriesState& state, Step& step, Runs runs);

// The rest takes the build's correct runs, at least one.

// Returns the run that stands for the build.
const Observation& judge_time(SeriesState& state, Step& step, Runs runs);

void judge_accuracy(SeriesState& state, Step& step, Runs runs);
void judge_pick(SeriesState& state, Step& step, Runs runs);

// Slow change against the anchor. Call it after each point that joins the baseline at its present level.
void judge_drift(SeriesState& state, Step& step, const Observation& run, double noise);

inline bool solver_changed(const Solver& before, const Solver& after) {
  return !before.id.empty() && !after.id.empty() && before.id != after.id;
}

}  // namespace convwatch::server
