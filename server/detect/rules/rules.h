#pragma once

#include <span>

#include "server/detect/state/series_state.h"

// The rules that Detector::step applies; docs/detection.md describes them. Runs come fastest first.
namespace convwatch::server {

using Runs = std::span<const Observation* const>;

// Missing, failed and wrong results. `runs` may be empty.
void judge_status(SeriesState& state, Step& step, Runs runs);

void judge_wrong_candidates(SeriesState& state, Step& step, Runs runs);

// Takes the build's correct runs.
void judge_accuracy(SeriesState& state, Step& step, Runs runs);

// The rest takes those of them that have a time, at least one.

// Returns the run that stands for the build.
const Observation& judge_time(SeriesState& state, Step& step, Runs runs);

void judge_pick(SeriesState& state, Step& step, Runs runs);

// For ranking: an error that is not a number is infinite, and none is least.
double size_of(const std::optional<NumericalError>& error);

// Whether a wrong result came with its error. Only a result that has one too can then fix it.
bool was_verified(const Finding& finding);

// Whether a faulty result has become another fault: by its status, its solver, or a twofold change of error.
bool is_another_fault(const Snapshot& before, const Snapshot& after);

}  // namespace convwatch::server
