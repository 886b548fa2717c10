#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/ops/terms.h"

namespace convwatch {

// Depth, height, width. A 2D problem has the neutral depth: 1, or 0 for the paddings.
using Extent = std::array<std::int64_t, 3>;

// A convolution, always as seen from the forward pass: x is N x C x input and y is N x K x output().
// Weights are K x C/groups x filter, or C x K/groups x filter when transposed, in the layout of x and y.
struct ConvProblem {
  Direction direction = Direction::fwd;
  DataType dtype = DataType::fp32;
  Layout layout = Layout::nchw;
  std::int64_t n = 1;
  std::int64_t c = 1;
  std::int64_t k = 1;
  std::int64_t groups = 1;
  Extent input{1, 1, 1};
  Extent filter{1, 1, 1};
  Extent padding{0, 0, 0};
  Extent stride{1, 1, 1};
  Extent dilation{1, 1, 1};
  bool transposed = false;
  Extent output_padding{0, 0, 0};  // transposed only

  bool operator==(const ConvProblem&) const = default;

  int spatial_rank() const;

  // The rest needs a problem that passes validate(); none of it overflows then.
  Extent output() const;
  std::int64_t x_elements() const;
  std::int64_t w_elements() const;
  std::int64_t y_elements() const;
  std::int64_t largest_tensor_bytes() const;
  double flops() const;  // two per multiply-add, padding included
};

// Throws InputError with the cause unless the problem is a convolution that exists.
void validate(const ConvProblem& problem);

// The ordinary convolution that computes the same numbers. For a transposed problem x and y trade places,
// as do fwd and dgrad, and the weights keep their memory order. Any other problem is returned as it is.
// Output padding at or above the stride (legal with dilation) has no such twin, so validate() refuses it.
ConvProblem untransposed(const ConvProblem& problem);

// The canonical key, such as conv-wgrad-fp32-nchw-n1024-c3-i224x224-k64-f7x7-p3x3-s2x2-d1x1-g1.
std::string to_key(const ConvProblem& problem);

// Accepts only the canonical key of a valid convolution, so that a problem has one name. Throws InputError.
ConvProblem parse_conv_key(std::string_view key);

}  // namespace convwatch
