#include "agent/worker/ops/conv/gpu/lowering/tiling.h"

#include <algorithm>

namespace convwatch::agent::gpu {
namespace {

// Setting a tile up and comparing it take about as long as this much depth.
constexpr std::int64_t kOverheadDepth = 64;
// Split tiles are at most this many times what the device runs at once.
constexpr std::int64_t kMostWaves = 4;

std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return (a + b - 1) / b;
}

// Few tiles of great depth, as in wgrad, would leave most of the device idle. Takes the split that ends
// first.
std::int64_t best_splits(std::int64_t tiles, std::int64_t depth, std::int64_t resident) {
  const auto duration = [&](std::int64_t splits) {
    return divide_up(tiles * splits, resident) * (divide_up(depth, splits) + kOverheadDepth);
  };
  std::int64_t best = 1;
  for (std::int64_t waves = 1; waves <= kMostWaves; ++waves) {
    const std::int64_t splits = std::min(waves * resident / tiles, depth / (4 * kOverheadDepth));
    if (splits > 1 && duration(splits) < duration(best)) best = splits;
  }
  return best;
}

}  // namespace

std::int64_t partial_sums_room(int multiprocessors) {
  return kMostWaves * multiprocessors * resident_blocks(kWideColumns) * kTileRows * kWideColumns;
}

Tiling tile(const Product& product, int multiprocessors) {
  Tiling tiling{};
  tiling.tile_columns =
      product.columns.count > 2 * std::int64_t{kNarrowColumns} ? kWideColumns : kNarrowColumns;
  tiling.row_tiles = divide_up(product.rows.count(), kTileRows);
  tiling.column_tiles = divide_up(product.columns.count, tiling.tile_columns);
  tiling.tiles = tiling.row_tiles * tiling.column_tiles * product.groups.count;

  const std::int64_t resident = std::int64_t{multiprocessors} * resident_blocks(tiling.tile_columns);
  const std::int64_t depth = product.depth.count();
  tiling.splits = best_splits(tiling.tiles, depth, resident);
  tiling.split_depth = divide_up(divide_up(depth, tiling.splits), kTileDepth) * kTileDepth;
  tiling.blocks = static_cast<int>(std::min(tiling.tiles * tiling.splits, resident));
  return tiling;
}

double tiled_flops(const Product& product, const Tiling& tiling) {
  return 2.0 * static_cast<double>(tiling.tiles) * kTileRows * tiling.tile_columns *
         static_cast<double>(product.depth.count() + kOverheadDepth);
}

}  // namespace convwatch::agent::gpu
