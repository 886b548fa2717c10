#pragma once

#include <cstdint>

// Marks a function that compiles for host and GPU alike. Headers that use it are C++17 without containers.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define CONVWATCH_PORTABLE __host__ __device__ inline
#else
#define CONVWATCH_PORTABLE inline
#endif

// What a seed means, in every process and on every device.
namespace convwatch {

// The SplitMix64 finaliser.
CONVWATCH_PORTABLE std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
  return z ^ (z >> 31);
}

// Word `index` of the stream `seed`. It has no period in 32 bits, so a wrapped offset reads other data.
CONVWATCH_PORTABLE std::uint64_t random_word(std::uint64_t seed, std::int64_t index) {
  return mix(seed + (static_cast<std::uint64_t>(index) + 1) * 0x9e3779b97f4a7c15ull);
}

}  // namespace convwatch
