#pragma once

#include <type_traits>

#include "agent/worker/ops/conv/gpu/kernels/tile_sums.h"

namespace convwatch::agent::gpu {

// An element's bits in memory.
template <Format F>
using Stored = std::conditional_t<F == Format::fp32, float,
                                  std::conditional_t<F == Format::int8, std::int8_t, std::uint16_t>>;

template <Format F>
__device__ double widen(Stored<F> bits) {
  if constexpr (F == Format::fp16) {
    // One instruction, where from_fp16() takes a dozen.
#ifdef CONVWATCH_HIP
    return static_cast<float>(__builtin_bit_cast(_Float16, bits));
#else
    double value;
    asm("cvt.f64.f16 %0, %1;" : "=d"(value) : "h"(bits));
    return value;
#endif
  } else {
    return load(&bits, F, 0);
  }
}

// One thread's share of an operand's tile of `Lines` rows or columns, on its way from device memory to shared
// memory. It waits in registers while the tile before it is multiplied.
//
// Neighbouring threads take neighbouring depths or lines, whichever are closer in memory. Either way one of a
// thread's two indices is the same for all its elements.
template <Format F, int Lines>
class Operand {
 public:
  __device__ Operand(const void* tensor, bool along_depth)
      : tensor_(static_cast<const char*>(tensor)), along_depth_(along_depth) {}

  // `lines` and `depths` hold the tile's parts of each address, with offsets in bytes.
  template <typename Part>
  __device__ void fetch(const Part* lines, const Part* depths, const Bounds& bounds) {
    if (along_depth_) {
      fetch_every<kLineStep>(depths[threadIdx.x % kTileDepth], lines + threadIdx.x / kTileDepth, bounds);
    } else {
      fetch_every<kDepthStep>(lines[threadIdx.x % Lines], depths + threadIdx.x / Lines, bounds);
    }
  }

  __device__ void put(double* tile) const {
    if (along_depth_) {
      put_every<kLineStep, 0>(tile + tile_slot<Lines>(threadIdx.x / kTileDepth, threadIdx.x % kTileDepth));
    } else {
      put_every<0, kDepthStep>(tile + tile_slot<Lines>(threadIdx.x % Lines, threadIdx.x / Lines));
    }
  }

 private:
  static constexpr int kElements = Lines * kTileDepth / kBlockThreads;
  static constexpr int kLineStep = kBlockThreads / kTileDepth;
  static constexpr int kDepthStep = kBlockThreads / Lines;

  template <int Step, typename Part>
  __device__ void fetch_every(Part fixed, const Part* varying, const Bounds& bounds) {
#pragma unroll
    for (int i = 0; i < kElements; ++i) elements_[i] = read(fixed, varying[i * Step], bounds);
  }

  template <int LineStep, int DepthStep>
  __device__ void put_every(double* first) const {
#pragma unroll
    for (int i = 0; i < kElements; ++i)
      first[tile_slot<Lines>(i * LineStep, i * DepthStep)] = widen<F>(elements_[i]);
  }

  __device__ Stored<F> read(Gather a, Gather b, const Bounds& bounds) const {
    return bounds.contain(a.position + b.position) ? read(a.offset, b.offset, bounds) : Stored<F>{};
  }

  __device__ Stored<F> read(std::int64_t a, std::int64_t b, const Bounds&) const {
    return *reinterpret_cast<const Stored<F>*>(tensor_ + (a + b));
  }

  const char* tensor_;
  bool along_depth_;
  Stored<F> elements_[kElements];
};

}  // namespace convwatch::agent::gpu
