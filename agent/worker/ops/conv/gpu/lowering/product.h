#pragma once

#include <cstdint>

#include "agent/worker/verify/element.h"

// A convolution as a matrix product whose operands are never built. For each group,
//
//   output[row, column] = sum over depth of gathered[row, depth] * dense[column, depth]
//
// `gathered` is the tensor that is read through the filter's window, and is zero in its padding. Every offset
// is a sum of one part for each index, so a kernel looks the parts up and adds. Host and GPU share this file.
namespace convwatch::agent::gpu {

// One index's part of an element of `gathered`. Parts add.
struct alignas(16) Gather {
  std::int64_t offset;
  std::uint64_t position;  // see Bounds
};

// Tests all coordinates of a position at once. A position is one word with a bit field for each axis, which
// holds the coordinate plus a power of two, its guard: the guard bit is set where the coordinate is not
// negative. `mirror - position` is the same word counted from the far edge.
struct Bounds {
  std::uint64_t guards;
  std::uint64_t mirror;
  std::uint64_t outside;  // added to any position, takes it out of bounds

  CONVWATCH_PORTABLE bool contain(std::uint64_t position) const {
    return (position & (mirror - position) & guards) == guards;
  }
};

// Where an index leads: in `gathered`, and in the output for a row or in `dense` for a depth.
struct Stop {
  Gather gather;
  std::int64_t other;
};

// An index made of four digits, such as image, depth, height and width. The first changes fastest.
struct Walk {
  static constexpr int kDigits = 4;

  std::int64_t size[kDigits];
  Stop step[kDigits];
  Stop origin;

  CONVWATCH_PORTABLE std::int64_t count() const { return size[0] * size[1] * size[2] * size[3]; }

  CONVWATCH_PORTABLE Stop at(std::int64_t index) const {
    Stop stop = origin;
    for (int digit = 0; digit < kDigits; ++digit) {
      const std::int64_t rest = digit + 1 < kDigits && index >= size[digit] ? index / size[digit] : 0;
      const std::int64_t value = index - rest * size[digit];
      stop.gather.offset += value * step[digit].gather.offset;
      stop.gather.position += value * step[digit].gather.position;
      stop.other += value * step[digit].other;
      index = rest;
    }
    return stop;
  }
};

// A plain index, with its stride in each tensor.
struct Line {
  std::int64_t count;
  std::int64_t gathered;
  std::int64_t dense;
  std::int64_t output;
};

struct Product {
  Walk rows;
  Walk depth;
  Line columns;
  Line groups;
  Bounds bounds;
  // Whether neighbours in memory are neighbours in depth, rather than in row or column.
  bool gathered_along_depth;
  bool dense_along_depth;
};

}  // namespace convwatch::agent::gpu
