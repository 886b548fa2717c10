// The reference of recurrent layers.
#include "agent/worker/device/gpu/kernels/thread.h"
#include "agent/worker/ops/rnn/gpu/entry_points.h"

namespace convwatch::agent::rnn {
namespace {

using gpu::kBlockThreads;
using gpu::thread_in_grid;
using gpu::threads_in_grid;

// A thread sums a patch of 4 by 4 elements, and fetches 4 of each operand's tile.
constexpr int kPatch = 4;
constexpr int kPatchesAcross = kTile / kPatch;
static_assert(kPatchesAcross * kPatchesAcross == kBlockThreads &&
              kTile * kTileDepth == kPatch * kBlockThreads);

// The padding spreads a line's depths over the banks.
struct alignas(16) Tile {
  double values[kTileDepth][kTile + 2];
  float squares[kTileDepth][kTile + 2];
  float variances[kTileDepth][kTile + 2];
};

// A patch's lines come in pairs, which one wide load reads without bank conflicts.
__device__ int line_of(int patch, int i) {
  return 2 * patch + i % 2 + i / 2 * (kTile / 2);
}

// One thread's share of the tiles of a matrix of lines by depths. Neighbours fetch along its memory.
class Fetcher {
 public:
  __device__ Fetcher(const Matrix& matrix, std::int64_t lines, std::int64_t end)
      : matrix_(matrix), lines_(lines), end_(end), along_depth_(matrix.column_stride == 1) {}

  __device__ void fetch(std::int64_t first) {
#pragma unroll
    for (int i = 0; i < kPatch; ++i) {
      const bool exists = line(i) < lines_ && first + depth(i) < end_;
      const std::int64_t at = line(i) * matrix_.row_stride + (first + depth(i)) * matrix_.column_stride;
      values_[i] = exists ? matrix_.values[at] : 0;
      variances_[i] = exists && matrix_.variances != nullptr ? matrix_.variances[at] : 0;
    }
  }

  template <class Variance>
  __device__ void put(Tile& tile, Variance variance_of) const {
#pragma unroll
    for (int i = 0; i < kPatch; ++i) {
      tile.values[depth(i)][line(i)] = values_[i];
      tile.squares[depth(i)][line(i)] = static_cast<float>(squared(values_[i]));
      tile.variances[depth(i)][line(i)] = variance_of(values_[i], variances_[i]);
    }
  }

 private:
  __device__ static int slot(int i) {
    return i * kBlockThreads + static_cast<int>(threadIdx.x);
  }
  __device__ int line(int i) const {
    return along_depth_ ? slot(i) / kTileDepth : slot(i) % kTile;
  }
  __device__ int depth(int i) const {
    return along_depth_ ? slot(i) % kTileDepth : slot(i) / kTile;
  }

  Matrix matrix_;
  std::int64_t lines_;
  std::int64_t end_;
  bool along_depth_;
  double values_[kPatch];
  float variances_[kPatch];
};

template <bool NoisyRight>
struct PatchSums {
  double values[kPatch][kPatch] = {};
  float variances[kPatch][kPatch] = {};

  __device__ static int row(int i) { return line_of(threadIdx.x / kPatchesAcross, i); }
  __device__ static int column(int j) { return line_of(threadIdx.x % kPatchesAcross, j); }

  __device__ void add(const Tile& a, const Tile& b, int k) {
#pragma unroll
    for (int i = 0; i < kPatch; ++i) {
#pragma unroll
      for (int j = 0; j < kPatch; ++j) {
        values[i][j] = fma(a.values[k][row(i)], b.values[k][column(j)], values[i][j]);
        variances[i][j] += a.variances[k][row(i)] * b.squares[k][column(j)];
        if (NoisyRight) variances[i][j] += a.squares[k][row(i)] * b.variances[k][column(j)];
      }
    }
  }
};

template <bool NoisyRight>
__device__ void multiply_tile(const SplitProduct& work, std::int64_t tile, std::int64_t split) {
  __shared__ Tile a;
  __shared__ Tile b;
  const Product& p = work.product;
  const std::int64_t first_row = tile / work.tiles_across() * kTile;
  const std::int64_t first_column = tile % work.tiles_across() * kTile;
  const std::int64_t begin = split * work.split_depth;
  const std::int64_t end = gpu::lesser(begin + work.split_depth, p.depth);
  Fetcher left(p.a.from(first_row), p.rows - first_row, end);
  Fetcher right(p.b.transposed().from(first_column), p.columns - first_column, end);
  PatchSums<NoisyRight> sums;

  left.fetch(begin);
  right.fetch(begin);
  for (std::int64_t first = begin; first < end; first += kTileDepth) {
    __syncthreads();
    left.put(a, [&](double value, float variance) { return p.left_variance({value, variance}); });
    right.put(b, [](double /*value*/, float variance) { return variance; });
    __syncthreads();
    left.fetch(first + kTileDepth);
    right.fetch(first + kTileDepth);
#pragma unroll 4
    for (int k = 0; k < kTileDepth; ++k) sums.add(a, b, k);
  }

#pragma unroll
  for (int i = 0; i < kPatch * kPatch; ++i) {
    const std::int64_t row = first_row + sums.row(i / kPatch);
    const std::int64_t column = first_column + sums.column(i % kPatch);
    if (row >= p.rows || column >= p.columns) continue;
    const Noisy sum{sums.values[i / kPatch][i % kPatch], sums.variances[i / kPatch][i % kPatch]};
    if (work.splits == 1) {
      p.finish(row, column, sum);
    } else {
      work.partial_sums.set(split, row * p.columns + column, sum);
    }
  }
}

template <bool NoisyRight>
__device__ void multiply(const SplitProduct& work) {
  for (std::int64_t task = blockIdx.x; task < work.tiles() * work.splits; task += gridDim.x)
    multiply_tile<NoisyRight>(work, task % work.tiles(), task / work.tiles());
}

template <class Work>
__device__ void for_each_element(const Work& work) {
  for (std::int64_t i = thread_in_grid(); i < work.elements; i += threads_in_grid()) work(i);
}

}  // namespace

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads) cw_rnn_draw(Drawing drawing) {
  for_each_element(drawing);
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads) cw_rnn_forward(ForwardStep step) {
  for_each_element(step);
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads) cw_rnn_backward(BackwardStep step) {
  for_each_element(step);
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads) cw_rnn_compare(Comparison comparison, Tally* tallies) {
  Tally tally = tallies[thread_in_grid()];
  for (std::int64_t i = thread_in_grid(); i < comparison.elements; i += threads_in_grid())
    comparison(i, tally);
  tallies[thread_in_grid()] = tally;
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads, 2) cw_rnn_multiply_exact(SplitProduct work) {
  multiply<false>(work);
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads, 2) cw_rnn_multiply_noisy(SplitProduct work) {
  multiply<true>(work);
}

CONVWATCH_KERNEL void __launch_bounds__(kBlockThreads) cw_rnn_join_splits(SplitProduct work) {
  const Product& p = work.product;
  for (std::int64_t i = thread_in_grid(); i < p.rows * p.columns; i += threads_in_grid()) {
    Noisy sum;
    for (std::int64_t split = 0; split < work.splits; ++split) sum = sum + work.partial_sums.get(split, i);
    p.finish(i / p.columns, i % p.columns, sum);
  }
}

}  // namespace convwatch::agent::rnn
