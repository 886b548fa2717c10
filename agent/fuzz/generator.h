#pragma once

#include <cstdint>
#include <vector>

#include "agent/fuzz/fuzz.h"

namespace convwatch::agent {

// What cases are drawn from. No list is empty.
struct FuzzSpace {
  std::uint64_t seed = 1;
  std::vector<Direction> directions;
  std::vector<DataType> dtypes;
  double max_flops = 0;
  std::int64_t max_bytes = 0;
};

// A pure function, so that any case can be had without those before it. Every `redraw` of a case has the same
// direction. Throws InputError if nothing fits the limits.
FuzzCase draw_case(const FuzzSpace& space, std::int64_t number, int redraw = 0);

}  // namespace convwatch::agent
