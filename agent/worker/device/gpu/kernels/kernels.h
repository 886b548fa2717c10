#pragma once

#include <cstdint>

#include "agent/worker/device/gpu/kernels/block.h"
#include "agent/worker/device/gpu/runtime.h"
#include "agent/worker/verify/tally.h"

// Each function enqueues kernels and returns the launch's status. Only folders named kernels go through
// nvcc or hipcc, as C++17.
namespace convwatch::agent::gpu {

struct Grid {
  Stream stream;
  int blocks;  // of kBlockThreads threads
};

Error fill(Grid grid, void* data, std::int64_t elements, const Fill& values);

// Scans every element into `tallies`, of which each thread of the grid has one.
Error scan_output(Grid grid, const void* output, Format format, std::int64_t elements, Tally* tallies);

// Merges the tallies of each block's threads into totals[block].
Error merge_tallies(Grid grid, const Tally* tallies, Tally* totals);

// Holds the stream until `*flag`, in pinned host memory, equals `ticket`, or for about `most_cycles`.
Error hold(Stream stream, const unsigned* flag, unsigned ticket, long long most_cycles);

// Does kProbeFlops fp64 operations in each thread. `sink` is device memory and is left as it is.
inline constexpr int kProbeFlops = 16384;
Error probe_fp64(Grid grid, double* sink);

}  // namespace convwatch::agent::gpu
