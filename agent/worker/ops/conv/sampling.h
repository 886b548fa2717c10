#pragma once

#include <cstdint>
#include <vector>

#include "agent/worker/ops/conv/geometry.h"

namespace convwatch::agent {

// The output elements that the sampled check compares, ascending: the corners, those on both sides of every
// multiple of 2^31 bytes in the output, those that read an input on both sides of such an offset, and about
// `count` more, of which half lie on an edge.
std::vector<std::int64_t> choose_samples(const Geometry& geometry, std::int64_t count, std::uint64_t seed);

// How many samples take about `budget_seconds`, on a device that would compare all in `full_seconds`.
std::int64_t affordable_samples(const Geometry& geometry, double full_seconds, double budget_seconds);

}  // namespace convwatch::agent
