#pragma once

#include <cstdint>
#include <vector>

#include "agent/fuzz/dice.h"
#include "agent/fuzz/fuzz.h"

namespace convwatch::agent {

// What cases are drawn from. No list is empty.
struct FuzzSpace {
  std::uint64_t seed = 1;
  std::vector<Direction> directions;
  std::vector<DataType> dtypes;
  double max_flops = 0;
  std::int64_t max_bytes = 0;
  std::vector<FuzzOperation> operations{FuzzOperation::conv};
  std::vector<DataType> rnn_dtypes = dtypes;
};

// A pure function, so that any case can be had without those before it. Every `redraw` of a case has the same
// operation and direction. Throws InputError if nothing fits the limits.
FuzzCase draw_case(const FuzzSpace& space, std::int64_t number, int redraw = 0);

// Each operation's part of it.
FuzzCase draw_conv_case(Dice& dice, Direction direction, DataType type, const FuzzSpace& space);
FuzzCase draw_rnn_case(Dice& dice, Direction direction, DataType type, const FuzzSpace& space);

}  // namespace convwatch::agent
