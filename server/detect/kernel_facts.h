#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "protocol/fields/kernels.h"

namespace convwatch::server {

// What the GPU ran for one result.
struct KernelRecord {
  Kernels kernels;
  std::optional<std::int64_t> workspace_bytes;
};

// One layer in its last good build, and as it is now. Both have kernels.
struct LayerKernels {
  std::string problem;
  std::string layer;
  bool same_solver = false;
  KernelRecord before;
  KernelRecord after;
};

}  // namespace convwatch::server
