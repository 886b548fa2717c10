#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/enum_names.h"

namespace convwatch {

enum class Direction { fwd, dgrad, wgrad };
enum class DataType { fp32, tf32, fp16, bf16, int8 };  // fp32 is strict: no TF32 arithmetic
enum class Layout { nchw, nhwc, ncdhw, ndhwc };

constexpr auto names_of(Direction) {
  return std::array{"fwd", "dgrad", "wgrad"};
}
constexpr auto names_of(DataType) {
  return std::array{"fp32", "tf32", "fp16", "bf16", "int8"};
}
constexpr auto names_of(Layout) {
  return std::array{"nchw", "nhwc", "ncdhw", "ndhwc"};
}

std::int64_t element_bytes(DataType type);
bool is_channels_last(Layout layout);
Layout make_layout(int spatial_rank, bool channels_last);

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

// Accepts the key of any known operation: a convolution, which is returned, or bench:NAME. Throws InputError.
std::optional<ConvProblem> parse_problem_key(std::string_view key);

// A problem as a model uses it.
struct Layer {
  ConvProblem problem;
  std::string name;        // may be empty
  std::int64_t count = 1;  // uses per training step

  bool operator==(const Layer&) const = default;
};

}  // namespace convwatch
