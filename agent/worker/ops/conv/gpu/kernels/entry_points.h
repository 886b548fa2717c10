#pragma once

#include "agent/worker/device/gpu/kernels/entry_points.h"
#include "agent/worker/ops/conv/geometry.h"
#include "agent/worker/ops/conv/gpu/lowering/tiling.h"

// The reference's kernels and their arguments, as the host and the card both see them.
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

struct Work {
  Comparison comparison;
  Product product;
  Tiling tiling;
  double* partial_sums;  // by split, group, row and column
};

CONVWATCH_KERNEL void cw_samples(Comparison c, const std::int64_t* samples, std::int64_t count);
CONVWATCH_KERNEL void cw_partial_sums(Work work);

// One for each format in memory and width of tile. tf32 lies in memory as fp32.
#define CONVWATCH_TILE_FORMATS(X) X(fp32) X(fp16) X(bf16) X(int8)
#define CONVWATCH_DECLARE(format)                    \
  CONVWATCH_KERNEL void cw_wide_##format(Work work); \
  CONVWATCH_KERNEL void cw_narrow_##format(Work work);
CONVWATCH_TILE_FORMATS(CONVWATCH_DECLARE)
#undef CONVWATCH_DECLARE

}  // namespace convwatch::agent::gpu
