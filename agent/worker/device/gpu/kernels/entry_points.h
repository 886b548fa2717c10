#pragma once

#include <cstdint>

#include "agent/worker/device/gpu/kernels/block.h"
#include "agent/worker/verify/tally.h"

// The kernels and their arguments, as the host and the card both see them. The .cu files and what they
// include go through nvcc or hiprtc, as C++17. A kernel has a C name, by which HIP finds it.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define CONVWATCH_KERNEL extern "C" __global__
#else
#define CONVWATCH_KERNEL extern "C"
#endif

namespace convwatch::agent::gpu {

inline constexpr int kProbeFlops = 16384;

CONVWATCH_KERNEL void cw_fill(void* data, std::int64_t elements, Fill values);
CONVWATCH_KERNEL void cw_scan(const void* output, Format format, std::int64_t elements, Tally* tallies);
CONVWATCH_KERNEL void cw_merge(const Tally* tallies, Tally* totals);
CONVWATCH_KERNEL void cw_digest(const void* data, std::int64_t bytes, std::uint64_t* sums);
CONVWATCH_KERNEL void cw_hold(const volatile unsigned* flag, unsigned ticket, long long most_ticks);
CONVWATCH_KERNEL void cw_pace(float* sink, float factor);
CONVWATCH_KERNEL void cw_probe(double* sink, double factor);

}  // namespace convwatch::agent::gpu
