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

// The relative L2 error of one serial fp32 sum that is rounded to the output's type; 0 where that is exact.
double healthy_error(const Geometry& geometry, const InputPlan& inputs);

// What Arithmetic::winograd_13x13 may add to the errors that tolerance_for() allows. The allowance is too
// wide to stand alone, so it holds only for an output whose error as a whole is that of rounding.
struct TileRounding {
  double element = 0;      // in addition to the tolerance
  double relative_l2 = 0;  // at most
};

TileRounding tile_rounding(const Geometry& geometry, const Tolerance& tolerance);

}  // namespace convwatch::agent
