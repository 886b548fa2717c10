#pragma once

#include <cstdint>

#include "agent/worker/device/gpu/kernels/entry_points.h"

namespace convwatch::agent::gpu {

enum class Fault { none, overrun, wild_write, wrapped_read, stall, wrapped_write };

// A forward 1x1 convolution in fp16 and NHWC.
struct Pointwise {
  std::int64_t pixels;
  std::int64_t channels;
  std::int64_t filters;
  const void* x;
  const void* w;
  void* y;
};

CONVWATCH_KERNEL void planted_pointwise(Pointwise p, Fault fault, long long stall_ticks);

// Keeps the stream busy for so long.
CONVWATCH_KERNEL void planted_delay(long long delay_ticks);

}  // namespace convwatch::agent::gpu
