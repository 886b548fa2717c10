#pragma once

#ifdef CONVWATCH_HIP
#include <hip/hip_runtime.h>
#endif

#include <cstdint>

#include "agent/worker/device/gpu/kernels/kernels.h"

// What every kernel file starts from.
namespace convwatch::agent::gpu {

__device__ inline std::int64_t thread_in_grid() {
  return std::int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}

__device__ inline std::int64_t threads_in_grid() {
  return std::int64_t{gridDim.x} * kBlockThreads;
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
