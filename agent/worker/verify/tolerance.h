#pragma once

#include <cstdint>

#include "agent/wire/job.h"
#include "agent/worker/verify/geometry.h"
#include "agent/worker/verify/tally.h"

// The inputs of a problem, and how far a healthy solver's output may then lie from the reference.
namespace convwatch::agent {

// The most products that an output element can have.
std::int64_t max_depth(const Geometry& geometry);

struct InputPlan {
  Fill x;
  Fill w;
  Fill y;
};

// The inputs are sparse, whatever is asked for, where uniform ones would overflow the output's type.
InputPlan plan_inputs(const Geometry& geometry, Inputs inputs, std::uint64_t seed);

enum class Arithmetic { direct, transformed };  // transformed: Winograd or FFT

Tolerance tolerance_for(const Geometry& geometry, const InputPlan& inputs, Arithmetic arithmetic);

}  // namespace convwatch::agent
