#pragma once

#include "agent/worker/ops/conv/geometry.h"
#include "agent/worker/ops/conv/tensors.h"

namespace convwatch::agent {

// A row, or a step of the sum. The element of A at a row and a step exists if their phases are equal and
// their positions add up to one inside the tensor; otherwise it is zero.
struct Coordinate {
  std::int64_t in_a = 0;      // its share of the index into A
  std::int64_t in_other = 0;  // a row's index into the output, or a step's into B, at column 0
  std::int64_t at[3] = {};
  std::int64_t phase = 0;  // dgrad: the remainders by the strides
};

// One group of a convolution as the product of A (rows by steps) and B (steps by columns), neither of which
// is ever built:
//          rows           steps           columns   A  B
//   fwd    y's positions  channels, taps  filters   x  w
//   dgrad  x's positions  filters, taps   channels  y  w
//   wgrad  channels, taps y's positions   filters   x  y
class MatrixView {
 public:
  MatrixView(const Geometry& geometry, const ConvTensors& tensors);

  Coordinate row(std::int64_t group, std::int64_t index) const;
  Coordinate step(std::int64_t group, std::int64_t index) const;

  std::int64_t rows;
  std::int64_t steps;
  std::int64_t columns;
  const Shape& a_shape;
  const void* a;
  const void* b;
  const void* output;
  std::int64_t b_column_stride;
  std::int64_t output_column_stride;

 private:
  Coordinate y_position(std::int64_t group, std::int64_t index) const;
  Coordinate weight(std::int64_t group, std::int64_t index) const;
  Coordinate dgrad_row(std::int64_t group, std::int64_t index) const;
  Coordinate dgrad_step(std::int64_t group, std::int64_t index) const;
  Coordinate coordinate(const Place& in_a, std::int64_t in_other, std::int64_t phase = 0) const;

  const Geometry& g_;
  std::int64_t filters_;  // of a group
};

}  // namespace convwatch::agent
