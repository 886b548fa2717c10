#pragma once

#include "test/doubles/miopen/objects.h"

namespace miopen_double {

std::vector<double> load_values(const void* data, int type, std::size_t elements, bool tf32 = false);
void store_values(const std::vector<double>& values, int type, void* data);

// Computes the problem's output on the CPU, from `kept_tenths` in ten terms of each sum.
void compute(const Problem& problem, const Buffers& buffers, int kept_tenths);

}  // namespace miopen_double
