#pragma once

#include "protocol/ops/conv/problem.h"

namespace convwatch {

// The most products that an output element of a valid problem can have.
std::int64_t max_depth(const ConvProblem& problem);

}  // namespace convwatch
