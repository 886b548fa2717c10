#pragma once

#include <cstdint>

#include "agent/worker/device/gpu/kernels/entry_points.h"
#include "agent/worker/device/gpu/runtime.h"

// Each function enqueues kernels and returns the launch's status.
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

// Hashes memory that is aligned to 8 bytes. The hash is the total of sums[block].
Error digest_parts(Grid grid, const void* data, std::int64_t bytes, std::uint64_t* sums);

// Holds the stream until `*flag`, in pinned host memory, equals `ticket`, or for `most_ticks` of ticks().
Error hold(Stream stream, const unsigned* flag, unsigned ticket, long long most_ticks);

// Keeps one thread busy for a fixed number of cycles. `sink` is device memory and is left as it is.
Error pace(Stream stream, float* sink);

// Does kProbeFlops fp64 operations in each thread. `sink` is device memory and is left as it is.
Error probe_fp64(Grid grid, double* sink);

}  // namespace convwatch::agent::gpu
