#pragma once

#include "server/detect/state/step_state.h"

// The index says when a suite changed. What a finding quotes are sums of measured times.
namespace convwatch::server {

// Gives a finding that a step has just changed, if it is open, and the state's copy of it, their step times:
// over the layers that are correct in each of its runs and have no change of their own beyond `min_change`.
void quote_sums(StepState& state, Finding& finding, double min_change);

// Drops the runs that no finding can quote any more.
void forget_runs(StepState& state);

}  // namespace convwatch::server
