// The fp64 reference as a tiled matrix product. A tile is compared with the library's output as soon as it is
// summed, so no reference tensor ever exists.
#include "agent/worker/ops/conv/gpu/kernels/operand.h"

namespace convwatch::agent::gpu {
namespace {

// Each thread looks up one depth, so a table serves this many.
constexpr int kTableDepth = kBlockThreads;

// One tile, over one split of the depth.
struct Item {
  std::int64_t first_row;
  std::int64_t first_column;
  std::int64_t group;
  std::int64_t split;
};

// Items that run together read the same rows, which then come from the cache.
__device__ Item item_at(const Work& work, std::int64_t index) {
  const auto next_digit = [&index](std::int64_t size) {
    const std::int64_t rest = size == 1 ? index : index / size;
    const std::int64_t digit = index - rest * size;
    index = rest;
    return digit;
  };
  Item item;
  item.first_column = next_digit(work.tiling.column_tiles) * work.tiling.tile_columns;
  item.group = next_digit(work.product.groups.count);
  item.first_row = next_digit(work.tiling.row_tiles) * kTileRows;
  item.split = index;
  return item;
}

__device__ std::int64_t partial_sum_index(const Product& p, std::int64_t split, std::int64_t group,
                                          std::int64_t row, std::int64_t column) {
  return ((split * p.groups.count + group) * p.rows.count() + row) * p.columns.count + column;
}

template <Format F>
__device__ std::int64_t bytes(std::int64_t elements) {
  return elements * static_cast<std::int64_t>(sizeof(Stored<F>));
}

// Offsets of the operands are in bytes.
template <int Columns>
struct Shared {
  double gathered[kTileSlots<kTileRows>];
  double dense[kTileSlots<Columns>];
  Gather row_gathers[kTileRows];
  Gather depth_gathers[kTableDepth];
  std::int64_t column_offsets[Columns];
  std::int64_t depth_offsets[kTableDepth];
  std::int64_t row_outputs[kTileRows];  // of the tile's first column
  double row_tolerances[kTileRows];
  Item item;
};

// Rows and columns past the end repeat the last one, and their sums are dropped.
template <Format F, int Columns>
__device__ void look_up_lines(const Work& work, std::int64_t index, Shared<Columns>& shared) {
  const Product& p = work.product;
  const Item item = item_at(work, index);
  if (threadIdx.x == 0) shared.item = item;
  if (threadIdx.x < kTileRows) {
    const Stop row = p.rows.at(lesser(item.first_row + threadIdx.x, p.rows.count() - 1));
    shared.row_gathers[threadIdx.x] = {bytes<F>(row.gather.offset + item.group * p.groups.gathered),
                                       row.gather.position};
    shared.row_outputs[threadIdx.x] =
        row.other + item.group * p.groups.output + item.first_column * p.columns.output;
    shared.row_tolerances[threadIdx.x] = work.comparison.base_tolerance(row.other);
  } else if (const int i = threadIdx.x - kTileRows; i < Columns) {
    const std::int64_t column = lesser(item.first_column + i, p.columns.count - 1);
    shared.column_offsets[i] = bytes<F>(column * p.columns.dense + item.group * p.groups.dense);
  }
}

// A depth past the end multiplies zero by an element that exists.
template <Format F, int Columns>
__device__ void look_up_depths(const Product& p, std::int64_t first, std::int64_t end,
                               Shared<Columns>& shared) {
  const std::int64_t depth = first + threadIdx.x;
  Stop stop = p.depth.at(depth < end ? depth : 0);
  if (depth >= end) stop.gather.position += p.bounds.outside;
  shared.depth_gathers[threadIdx.x] = {bytes<F>(stop.gather.offset), stop.gather.position};
  shared.depth_offsets[threadIdx.x] = bytes<F>(stop.other);
}

// Sums the first `depths` of the table.
template <Format F, int Columns>
__device__ void sum_table(const Work& work, int depths, Shared<Columns>& shared, TileSums<Columns>& tile) {
  const Product& p = work.product;
  Operand<F, kTileRows> gathered(work.comparison.gathered(), p.gathered_along_depth);
  Operand<F, Columns> dense(work.comparison.dense(), p.dense_along_depth);
  const auto fetch = [&](int depth) {
    gathered.fetch(shared.row_gathers, shared.depth_gathers + depth, p.bounds);
    dense.fetch(shared.column_offsets, shared.depth_offsets + depth, p.bounds);
  };
  fetch(0);
#pragma unroll 1
  for (int next = kTileDepth; next < depths + kTileDepth; next += kTileDepth) {
    gathered.put(shared.gathered);
    dense.put(shared.dense);
    __syncthreads();
    if (next < depths) fetch(next);
    tile.add(shared.gathered, shared.dense);
    __syncthreads();
  }
}

template <int Columns>
__device__ void save_partial_sums(const Work& work, const Item& item, const TileSums<Columns>& tile) {
  const Product& p = work.product;
#pragma unroll
  for (int i = 0; i < tile.kRows; ++i) {
#pragma unroll
    for (int j = 0; j < tile.kColumns; ++j) {
      const std::int64_t row = item.first_row + tile.row(i);
      const std::int64_t column = item.first_column + tile.column(j);
      if (row >= p.rows.count() || column >= p.columns.count) continue;
      work.partial_sums[partial_sum_index(p, item.split, item.group, row, column)] = tile.sums[i][j];
    }
  }
}

template <Format F, int Columns>
__device__ void compare_tile(const Work& work, const Shared<Columns>& shared, const TileSums<Columns>& tile) {
  using Tile = TileSums<Columns>;
  const Comparison& c = work.comparison;
  const Product& p = work.product;
  const int rows = lesser(kTileRows, p.rows.count() - shared.item.first_row);
  const int columns = lesser(Columns, p.columns.count - shared.item.first_column);
  const auto index_of = [&](int row, int column) {
    return shared.row_outputs[row] + column * p.columns.output;
  };

  Tally tally = c.tallies[thread_in_grid()];
#pragma unroll
  for (int i = 0; i < Tile::kRows; ++i) {
    const int row = Tile::row(i);
    if (row >= rows) break;
    // Loading a row's outputs together overlaps their latencies.
    Stored<F> outputs[Tile::kColumns];
#pragma unroll
    for (int j = 0; j < Tile::kColumns; ++j) {
      if (Tile::column(j) < columns)
        outputs[j] = static_cast<const Stored<F>*>(c.output())[index_of(row, Tile::column(j))];
    }
#pragma unroll
    for (int j = 0; j < Tile::kColumns; ++j) {
      if (Tile::column(j) >= columns) break;
      const std::int64_t index = index_of(row, Tile::column(j));
      const float output = load_output(&outputs[j], F, 0);
      tally.scan(index, output);
      tally.compare(index, output, tile.sums[i][j], c.tolerance, shared.row_tolerances[row]);
    }
  }
  c.tallies[thread_in_grid()] = tally;
}

template <int Columns>
inline constexpr int kResidentBlocks = resident_blocks(Columns);

template <Format F, int Columns>
__device__ __forceinline__ void sum_tiles(const Work& work) {
  __shared__ Shared<Columns> shared;
  const Tiling& tiling = work.tiling;
  for (std::int64_t index = blockIdx.x; index < tiling.tiles * tiling.splits; index += gridDim.x) {
    look_up_lines<F>(work, index, shared);
    __syncthreads();
    TileSums<Columns> tile{};
    const std::int64_t begin = shared.item.split * tiling.split_depth;
    const std::int64_t end = lesser(begin + tiling.split_depth, work.product.depth.count());
    for (std::int64_t first = begin; first < end; first += kTableDepth) {
      look_up_depths<F>(work.product, first, end, shared);
      __syncthreads();
      sum_table<F>(work, lesser(kTableDepth, end - first), shared, tile);
    }
    if (tiling.splits > 1) {
      save_partial_sums(work, shared.item, tile);
    } else {
      compare_tile<F>(work, shared, tile);
    }
    __syncthreads();
  }
}

}  // namespace

#define CONVWATCH_TILES(name, format, columns)                                                             \
  CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads, kResidentBlocks<columns>) name(const Work work) { \
    sum_tiles<Format::format, columns>(work);                                                              \
  }
#define CONVWATCH_DEFINE(format)                          \
  CONVWATCH_TILES(cw_wide_##format, format, kWideColumns) \
  CONVWATCH_TILES(cw_narrow_##format, format, kNarrowColumns)
CONVWATCH_TILE_FORMATS(CONVWATCH_DEFINE)

// Adds the splits in order, so that a check gives the same figures every time.
CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads) cw_partial_sums(const Work work) {
  const Comparison& c = work.comparison;
  const Product& p = work.product;
  const std::int64_t elements = p.groups.count * p.rows.count() * p.columns.count;
  Tally tally = c.tallies[thread_in_grid()];
  for (std::int64_t element = thread_in_grid(); element < elements; element += threads_in_grid()) {
    double sum = 0;
    for (std::int64_t split = 0; split < work.tiling.splits; ++split) {
      sum += work.partial_sums[split * elements + element];
    }
    const std::int64_t line = element / p.columns.count;
    const std::int64_t index = p.rows.at(line % p.rows.count()).other +
                               line / p.rows.count() * p.groups.output +
                               element % p.columns.count * p.columns.output;
    const float output = load_output(c.output(), c.geometry.format, index);
    tally.scan(index, output);
    tally.compare(index, output, sum, c.tolerance, c.base_tolerance(index));
  }
  c.tallies[thread_in_grid()] = tally;
}

}  // namespace convwatch::agent::gpu
