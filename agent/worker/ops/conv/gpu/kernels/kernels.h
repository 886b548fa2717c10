#pragma once

#include "agent/worker/device/gpu/kernels/kernels.h"
#include "agent/worker/ops/conv/geometry.h"
#include "agent/worker/ops/conv/gpu/lowering/tiling.h"

// Each function enqueues kernels and returns the launch's status.
namespace convwatch::agent::gpu {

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

// Scans and compares the output elements of one product. `grid` has at least tiling.blocks blocks.
Error compare_product(Grid grid, const Comparison& comparison, const Product& product, const Tiling& tiling,
                      double* partial_sums);

// Compares the output elements at `samples`, without scanning them.
Error compare_samples(Grid grid, const Comparison& comparison, const std::int64_t* samples,
                      std::int64_t count);

}  // namespace convwatch::agent::gpu
