#include "agent/worker/device/gpu/launch.h"
#include "agent/worker/ops/conv/gpu/kernels/kernels.h"

namespace convwatch {
std::span<const EmbeddedFile> conv_kernels();
}

#define KERNEL(name) GPU_KERNEL(conv_kernels, name)

namespace convwatch::agent::gpu {
namespace {

Kernel<void(Work)> tiles_kernel(Format format, bool wide) {
#define CONVWATCH_CHOOSE(name) \
  if (format == Format::name) return wide ? KERNEL(cw_wide_##name) : KERNEL(cw_narrow_##name);
  CONVWATCH_TILE_FORMATS(CONVWATCH_CHOOSE)
  return wide ? KERNEL(cw_wide_fp32) : KERNEL(cw_narrow_fp32);  // tf32
}

}  // namespace

void load_reference_kernels() {
  static_cast<void>(KERNEL(cw_samples));
}

Error compare_product(Grid grid, const Comparison& comparison, const Product& product, const Tiling& tiling,
                      double* partial_sums) {
  const Work work{comparison, product, tiling, partial_sums};
  const auto tiles = tiles_kernel(comparison.geometry.format, tiling.tile_columns == kWideColumns);
  const Error error = tiles(on({grid.stream, tiling.blocks}), work);
  return error == GPU(Success) && tiling.splits > 1 ? KERNEL(cw_partial_sums)(on(grid), work) : error;
}

Error compare_samples(Grid grid, const Comparison& comparison, const std::int64_t* samples,
                      std::int64_t count) {
  return KERNEL(cw_samples)(on(grid), comparison, samples, count);
}

}  // namespace convwatch::agent::gpu
