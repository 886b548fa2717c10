#pragma once

#include "test/doubles/miopen/objects.h"

namespace miopen_double {

// Computes the problem's output on the CPU, from `kept_tenths` in ten terms of each sum.
void compute(const Problem& problem, const Buffers& buffers, int kept_tenths);

}  // namespace miopen_double
