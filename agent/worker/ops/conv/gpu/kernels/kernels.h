#pragma once

#include "agent/worker/device/gpu/kernels/kernels.h"
#include "agent/worker/ops/conv/gpu/kernels/entry_points.h"

// Each function enqueues kernels and returns the launch's status.
namespace convwatch::agent::gpu {

// Has HIP compile them now, so that a compiler which fails does so once. Throws CannotRun or Failure.
void load_reference_kernels();

// Scans and compares the output elements of one product. `grid` has at least tiling.blocks blocks.
Error compare_product(Grid grid, const Comparison& comparison, const Product& product, const Tiling& tiling,
                      double* partial_sums);

// Compares the output elements at `samples`, without scanning them.
Error compare_samples(Grid grid, const Comparison& comparison, const std::int64_t* samples,
                      std::int64_t count);

}  // namespace convwatch::agent::gpu
