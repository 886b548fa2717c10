#pragma once

#include <cstdint>

#include "agent/wire/job.h"
#include "agent/worker/ops/conv/geometry.h"
#include "agent/worker/verify/check.h"

// The inputs of a problem, and how far a healthy solver's output may then lie from the reference.
namespace convwatch::agent {

struct InputPlan {
  Fill x;
  Fill w;
  Fill y;
};

// The inputs are sparse, whatever is asked for, where uniform ones would overflow the output's type.
InputPlan plan_inputs(const Geometry& geometry, Inputs inputs, std::uint64_t seed);

Tolerance tolerance_for(const Geometry& geometry, const InputPlan& inputs, Arithmetic arithmetic);

}  // namespace convwatch::agent
