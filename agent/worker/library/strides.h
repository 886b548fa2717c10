#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace convwatch::agent {

// Lengths are always in the order N, C, (D), H, W: only the strides carry the layout.
inline std::vector<std::int64_t> packed_strides(const std::vector<std::int64_t>& lengths,
                                                bool channels_last) {
  std::vector<std::int64_t> strides(lengths.size());
  std::int64_t stride = channels_last ? lengths[1] : 1;
  for (std::size_t axis = lengths.size() - 1; axis >= 2; --axis) {
    strides[axis] = stride;
    stride *= lengths[axis];
  }
  strides[1] = channels_last ? 1 : stride;
  strides[0] = channels_last ? stride : stride * lengths[1];
  return strides;
}

}  // namespace convwatch::agent
