#pragma once

#include <cstdint>

#include "agent/worker/device/gpu/lowering/tiling.h"
#include "agent/worker/device/gpu/runtime.h"
#include "agent/worker/verify/geometry.h"
#include "agent/worker/verify/tally.h"

// Each function enqueues kernels and returns the launch's status. This folder alone goes through nvcc or
// hipcc, as C++17.
namespace convwatch::agent::gpu {

struct Grid {
  Stream stream;
  int blocks;  // of kBlockThreads threads
};

// What a comparison reads and where it counts. All pointers are device memory.
struct Comparison {
  Geometry geometry;
  Tolerance tolerance;
  const void* x;
  const void* w;
  const void* y;
  Tally* tallies;  // one for each thread of the grid, which it alone adds to

  CONVWATCH_PORTABLE const void* output() const {
    return geometry.pass == Pass::fwd ? y : geometry.pass == Pass::dgrad ? x : w;
  }
  CONVWATCH_PORTABLE const void* gathered() const { return geometry.pass == Pass::dgrad ? y : x; }
  CONVWATCH_PORTABLE const void* dense() const { return geometry.pass == Pass::wgrad ? y : w; }

  // The part of an output element's tolerance that does not depend on its value.
  CONVWATCH_PORTABLE double base_tolerance(std::int64_t index) const {
    return tolerance.base(geometry.depth(geometry.output().place(index).at));
  }
};

Error fill(Grid grid, void* data, std::int64_t elements, const Fill& values);

// Scans and compares the output elements of one product. `grid` has at least tiling.blocks blocks.
Error compare_product(Grid grid, const Comparison& comparison, const Product& product, const Tiling& tiling,
                      double* partial_sums);

Error scan_output(Grid grid, const Comparison& comparison);

// Compares the output elements at `samples`, without scanning them.
Error compare_samples(Grid grid, const Comparison& comparison, const std::int64_t* samples,
                      std::int64_t count);

// Merges the tallies of each block's threads into totals[block].
Error merge_tallies(Grid grid, const Tally* tallies, Tally* totals);

// Holds the stream until `*flag`, in pinned host memory, equals `ticket`, or for about `most_cycles`.
Error hold(Stream stream, const unsigned* flag, unsigned ticket, long long most_cycles);

// Does kProbeFlops fp64 operations in each thread. `sink` is device memory and is left as it is.
inline constexpr int kProbeFlops = 16384;
Error probe_fp64(Grid grid, double* sink);

}  // namespace convwatch::agent::gpu
