#pragma once

#include <cstdint>

#include "agent/worker/device/gpu/kernels/entry_points.h"

// What every kernel file starts from.
namespace convwatch::agent::gpu {

__device__ inline std::int64_t thread_in_grid() {
  return std::int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}

__device__ inline std::int64_t threads_in_grid() {
  return std::int64_t{gridDim.x} * kBlockThreads;
}

// A clock for time-outs, at the rate of tick_rate_khz(). On gfx11, HIP's clock64() has only 20 bits.
__device__ inline long long ticks() {
#if defined(CONVWATCH_HIP) && HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 507
  return wall_clock64();
#else
  return clock64();
#endif
}

__device__ inline std::int64_t lesser(std::int64_t a, std::int64_t b) {
  return a < b ? a : b;
}

// Leaves the whole in parts[0], for thread 0 to read.
template <typename T, typename Add>
__device__ void reduce(T* parts, Add add) {
  for (unsigned half = kBlockThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) add(parts[threadIdx.x], parts[threadIdx.x + half]);
  }
  __syncthreads();
}

}  // namespace convwatch::agent::gpu
