#pragma once

#include <cstdint>

#include "agent/worker/device/gpu/kernels/block.h"
#include "agent/worker/ops/conv/gpu/lowering/product.h"

// How the blocks of the reference kernel share a product.
namespace convwatch::agent::gpu {

inline constexpr int kTileRows = 128;
inline constexpr int kTileDepth = 16;

// Narrow tiles waste less on depthwise and grouped layers, and on an image's three channels.
inline constexpr int kWideColumns = 64;
inline constexpr int kNarrowColumns = 16;

// How many blocks one multiprocessor runs at a time.
constexpr int resident_blocks(int tile_columns) {
  return tile_columns == kWideColumns ? 2 : 3;
}

struct Tiling {
  int tile_columns;
  std::int64_t row_tiles;
  std::int64_t column_tiles;
  std::int64_t tiles;        // of all groups
  std::int64_t splits;       // of the depth; above 1, blocks write partial sums and a second kernel compares
  std::int64_t split_depth;  // a multiple of kTileDepth
  int blocks;
};

// Room for partial sums, in doubles, that any tiling for this device fits in.
std::int64_t partial_sums_room(int multiprocessors);

Tiling tile(const Product& product, int multiprocessors);

// What the kernel's work amounts to in fp64 operations, the idle parts of its tiles included.
double tiled_flops(const Product& product, const Tiling& tiling);

}  // namespace convwatch::agent::gpu
