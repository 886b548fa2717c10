#pragma once

#include "agent/worker/device/gpu/kernels/thread.h"
#include "agent/worker/ops/conv/gpu/kernels/entry_points.h"

namespace convwatch::agent::gpu {

// Where element (line, depth) of an operand's tile lies in shared memory. The skew keeps three patterns free
// of bank conflicts: 16 lines, 16 depths, and 4 depths of 4 lines. Slots add unless depths carry past a
// multiple of 4, so a thread needs one register for all of its addresses.
template <int Lines>
__host__ __device__ constexpr int tile_slot(int line, int depth) {
  return depth * (Lines + 4) + (depth >> 2) + line;
}

template <int Lines>
inline constexpr int kTileSlots = tile_slot<Lines>(0, kTileDepth);

// One thread's share of a tile's fp64 sums. Teams of 32 threads own the elements as NVIDIA's matrix
// instructions do; the portable code keeps that layout, and does not care how wide a warp is.
template <int TileColumns>
struct TileSums {
  static constexpr int kTeamColumns = TileColumns < 32 ? TileColumns : 32;
  static constexpr int kTeamsAcross = TileColumns / kTeamColumns;
  static constexpr int kTeamRows = kTileRows * kTeamsAcross / (kBlockThreads / 32);
  static constexpr int kRows = kTeamRows / 8;
  static constexpr int kColumns = kTeamColumns / 4;

  double sums[kRows][kColumns];

  // The place of sums[i][j] in the tile.
  __device__ static int row(int i) { return team() / kTeamsAcross * kTeamRows + i * 8 + quad(); }
  __device__ static int column(int j) { return first_column(j) + 2 * in_quad() + j % 2; }

  // Adds kTileDepth products to each sum.
  __device__ void add(const double* gathered, const double* dense) {
#if __CUDA_ARCH__ >= 800
    gathered += tile_slot<kTileRows>(row(0), in_quad());
    dense += tile_slot<TileColumns>(first_column(0) + quad(), in_quad());
#pragma unroll
    for (int depth = 0; depth < kTileDepth; depth += 4) add_by_matrix_unit(gathered, dense, depth);
#else
#pragma unroll 2
    for (int depth = 0; depth < kTileDepth; ++depth) add_portably(gathered, dense, depth);
#endif
  }

 private:
  __device__ static int team() {
    return threadIdx.x / 32;
  }
  __device__ static int quad() {
    return threadIdx.x % 32 / 4;
  }
  __device__ static int in_quad() {
    return threadIdx.x % 4;
  }
  __device__ static int first_column(int j) {
    return team() % kTeamsAcross * kTeamColumns + j / 2 * 8;
  }

  __device__ void add_portably(const double* gathered, const double* dense, int depth) {
    double left[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) left[i] = gathered[tile_slot<kTileRows>(row(i), depth)];
#pragma unroll
    for (int j = 0; j < kColumns; ++j) {
      const double right = dense[tile_slot<TileColumns>(column(j), depth)];
#pragma unroll
      for (int i = 0; i < kRows; ++i) sums[i][j] = fma(left[i], right, sums[i][j]);
    }
  }

#if __CUDA_ARCH__ >= 800
  // Adds four depths. The pointers are at this thread's first elements.
  __device__ void add_by_matrix_unit(const double* gathered, const double* dense, int depth) {
    double left[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) left[i] = gathered[tile_slot<kTileRows>(i * 8, depth)];
#pragma unroll
    for (int j = 0; j < kColumns; j += 2) {
      const double right = dense[tile_slot<TileColumns>(j / 2 * 8, depth)];
#pragma unroll
      for (int i = 0; i < kRows; i += 2)
        multiply_16x8x4(&sums[i][j], &sums[i + 1][j], left[i], left[i + 1], right);
    }
  }

  // These are IEEE fp64 multiply-adds. Hopper reaches its full rate only with the larger instruction.
  __device__ static void multiply_16x8x4(double* upper, double* lower, double upper_left, double lower_left,
                                         double right) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(upper_left), "d"(lower_left), "d"(right));
#else
    multiply_8x8x4(upper, upper_left, right);
    multiply_8x8x4(lower, lower_left, right);
#endif
  }

  __device__ static void multiply_8x8x4(double* pair, double left, double right) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(pair[0]), "+d"(pair[1])
                 : "d"(left), "d"(right));
  }
#endif
};

}  // namespace convwatch::agent::gpu
