#pragma once

#include <array>
#include <cstdint>

#include "protocol/enum_names.h"

// The terms in which users speak of any operation.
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

constexpr std::int64_t element_bytes(DataType type) {
  if (type == DataType::int8) return 1;
  return type == DataType::fp16 || type == DataType::bf16 ? 2 : 4;
}

constexpr bool is_channels_last(Layout layout) {
  return layout == Layout::nhwc || layout == Layout::ndhwc;
}

constexpr Layout make_layout(int spatial_rank, bool channels_last) {
  if (spatial_rank == 3) return channels_last ? Layout::ndhwc : Layout::ncdhw;
  return channels_last ? Layout::nhwc : Layout::nchw;
}

}  // namespace convwatch
