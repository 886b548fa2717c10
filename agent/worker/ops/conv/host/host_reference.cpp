#include "agent/worker/ops/conv/host/host_reference.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "agent/worker/device/host/parallel.h"
#include "agent/worker/ops/conv/host/matrix_view.h"

namespace convwatch::agent {
namespace {

// A tile's operands fit the second-level cache, and a patch's sums the registers.
constexpr std::int64_t kTileRows = 128;
constexpr std::int64_t kTileColumns = 256;
constexpr std::int64_t kTileSteps = 128;
constexpr std::int64_t kPatchRows = 8;
constexpr std::int64_t kPatchColumns = 4;

std::int64_t parts(std::int64_t total, std::int64_t part) {
  return (total + part - 1) / part;
}

// sums[column][row] += a[step][row] * b[step][column], for one patch.
[[gnu::always_inline]] inline void add_products(const double* a, const double* b, std::int64_t steps,
                                                double* sums) {
  using Vector = double __attribute__((vector_size(32), aligned(8), may_alias));
  Vector low[kPatchColumns] = {};
  Vector high[kPatchColumns] = {};
  for (std::int64_t step = 0; step < steps; ++step) {
    const auto* rows = reinterpret_cast<const Vector*>(a + step * kPatchRows);
#pragma GCC unroll 4
    for (int column = 0; column < kPatchColumns; ++column) {
      low[column] += rows[0] * b[step * kPatchColumns + column];
      high[column] += rows[1] * b[step * kPatchColumns + column];
    }
  }
#pragma GCC unroll 4
  for (int column = 0; column < kPatchColumns; ++column) {
    auto* rows = reinterpret_cast<Vector*>(sums + column * kTileRows);
    rows[0] += low[column];
    rows[1] += high[column];
  }
}

#if defined(__x86_64__)
[[gnu::target("fma")]] void add_products_fma(const double* a, const double* b, std::int64_t steps,
                                             double* sums) {
  add_products(a, b, steps, sums);
}
#endif

void multiply_patch(const double* a, const double* b, std::int64_t steps, double* sums) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("fma")) return add_products_fma(a, b, steps, sums);
#endif
  add_products(a, b, steps, sums);
}

// Computes and compares tiles, on one thread.
class TileChecker {
 public:
  TileChecker(const Geometry& geometry, const MatrixView& view, const Tolerance& tolerance)
      : g_(geometry), view_(view), tolerance_(tolerance) {}

  void check(std::int64_t group, Span rows, Span columns) {
    a_.resize(kTileRows * kTileSteps);
    b_.resize(kTileColumns * kTileSteps);
    sums_.assign(kTileRows * parts(columns.count(), kPatchColumns) * kPatchColumns, 0);
    rows_.clear();
    for (std::int64_t row = rows.first; row < rows.last; ++row) rows_.push_back(view_.row(group, row));
    for (std::int64_t first = 0; first < view_.steps; first += kTileSteps) {
      steps_.clear();
      for (std::int64_t step = first; step < std::min(first + kTileSteps, view_.steps); ++step) {
        steps_.push_back(view_.step(group, step));
      }
      pack(columns);
      multiply(columns.count());
    }
    compare(columns);
  }

  const Tally& tally() const { return tally_; }

 private:
  void pack(Span columns) {
    if (g_.format == Format::fp16) return pack_as<Format::fp16>(columns);
    if (g_.format == Format::bf16) return pack_as<Format::bf16>(columns);
    if (g_.format == Format::int8) return pack_as<Format::int8>(columns);
    pack_as<Format::fp32>(columns);
  }

  // Lays the operands out patch by patch. The unused part of a last patch feeds only sums that nobody reads.
  template <Format format>
  void pack_as(Span columns) {
    const Shape shape = view_.a_shape;
    for (std::int64_t r = 0; r < std::ssize(rows_); ++r) {
      const Coordinate row = rows_[r];
      double* packed = &a_[r / kPatchRows * kPatchRows * kTileSteps + r % kPatchRows];
      for (const Coordinate& step : steps_) {
        const auto inside = [&](int axis) {
          return static_cast<std::uint64_t>(row.at[axis] + step.at[axis]) <
                 static_cast<std::uint64_t>(shape.size[axis]);
        };
        const bool exists = row.phase == step.phase && inside(0) && inside(1) && inside(2);
        *packed = exists ? load(view_.a, format, row.in_a + step.in_a) : 0;
        packed += kPatchRows;
      }
    }
    for (std::int64_t c = 0; c < columns.count(); ++c) {
      const std::int64_t offset = (columns.first + c) * view_.b_column_stride;
      double* packed = &b_[c / kPatchColumns * kPatchColumns * kTileSteps + c % kPatchColumns];
      for (const Coordinate& step : steps_) {
        *packed = load(view_.b, format, step.in_other + offset);
        packed += kPatchColumns;
      }
    }
  }

  void multiply(std::int64_t columns) {
    for (std::int64_t column = 0; column < columns; column += kPatchColumns) {
      for (std::int64_t row = 0; row < std::ssize(rows_); row += kPatchRows) {
        multiply_patch(&a_[row * kTileSteps], &b_[column * kTileSteps], std::ssize(steps_),
                       &sums_[column * kTileRows + row]);
      }
    }
  }

  void compare(Span columns) {
    Tally tally{};
    for (std::int64_t r = 0; r < std::ssize(rows_); ++r) {
      const double base = tolerance_.base(g_.depth(g_.output().place(rows_[r].in_other).at));
      for (std::int64_t c = 0; c < columns.count(); ++c) {
        const std::int64_t index = rows_[r].in_other + (columns.first + c) * view_.output_column_stride;
        const float output = load_output(view_.output, g_.format, index);
        tally.scan(index, output);
        tally.compare(index, output, sums_[c * kTileRows + r], tolerance_, base);
      }
    }
    tally_.merge(tally);
  }

  const Geometry& g_;
  const MatrixView& view_;
  const Tolerance& tolerance_;
  std::vector<Coordinate> rows_;
  std::vector<Coordinate> steps_;
  std::vector<double> a_;
  std::vector<double> b_;
  std::vector<double> sums_;
  Tally tally_{};
};

// A weight gradient has few rows; lower tiles then keep every thread busy.
std::int64_t tile_rows(const Geometry& geometry, const MatrixView& view) {
  const std::int64_t others = geometry.groups * parts(view.columns, kTileColumns);
  const std::int64_t rows = parts(view.rows, parts(host_threads(), others));
  return std::min(parts(rows, kPatchRows) * kPatchRows, kTileRows);
}

Tally check_every_element(const Geometry& geometry, const ConvTensors& tensors, const Tolerance& tolerance) {
  const MatrixView view(geometry, tensors);
  const std::int64_t height = tile_rows(geometry, view);
  const std::int64_t down = parts(view.rows, height);
  const std::int64_t across = parts(view.columns, kTileColumns);
  std::vector<TileChecker> checkers(host_threads(), TileChecker(geometry, view, tolerance));
  parallel_for(geometry.groups * down * across, [&](std::int64_t tile, int thread) {
    const std::int64_t row = tile / across % down * height;
    const std::int64_t column = tile % across * kTileColumns;
    checkers[thread].check(tile / across / down, {row, std::min(row + height, view.rows)},
                           {column, std::min(column + kTileColumns, view.columns)});
  });
  Tally total{};
  for (const TileChecker& checker : checkers) total.merge(checker.tally());
  return total;
}

// Estimated from the shape alone, so that a problem gets the same check every night.
double seconds_to_check_every_element(const Geometry& geometry) {
  constexpr double kProductNs = 0.1;
  constexpr double kPackNs = 2.5;
  constexpr double kCoordinateNs = 30;
  constexpr double kCompareNs = 8;
  const MatrixView view(geometry, {});
  const std::int64_t height = tile_rows(geometry, view);
  const std::int64_t tiles = geometry.groups * parts(view.rows, height) * parts(view.columns, kTileColumns);
  const auto rows = static_cast<double>(height);
  const auto columns = static_cast<double>(std::min(view.columns, kTileColumns));
  const double step_ns = kCoordinateNs + (rows + columns) * kPackNs + rows * columns * kProductNs;
  const double tile_ns =
      static_cast<double>(view.steps) * step_ns + rows * (2 * kCoordinateNs + columns * kCompareNs);
  return static_cast<double>(parts(tiles, host_threads())) * tile_ns * 1e-9;
}

Tally check_samples(const Geometry& g, const ConvTensors& tensors, const CheckRequest& request) {
  constexpr std::int64_t kScanChunk = 1 << 20;
  const void* output = MatrixView(g, tensors).output;
  const std::int64_t elements = g.output().elements();
  std::vector<Tally> tallies(host_threads());
  parallel_for(parts(elements, kScanChunk), [&](std::int64_t chunk, int thread) {
    const std::int64_t last = std::min((chunk + 1) * kScanChunk, elements);
    Tally tally{};
    for (std::int64_t i = chunk * kScanChunk; i < last; ++i) tally.scan(i, load_output(output, g.format, i));
    tallies[thread].merge(tally);
  });
  parallel_for(std::ssize(request.samples), [&](std::int64_t sample, int thread) {
    const std::int64_t index = request.samples[sample];
    tallies[thread].compare(index, load_output(output, g.format, index),
                            reference_element(g, tensors.x, tensors.w, tensors.y, index), request.tolerance,
                            request.tolerance.base(g.depth(g.output().place(index).at)));
  });
  Tally total{};
  for (const Tally& tally : tallies) total.merge(tally);
  return total;
}

class HostConvReference final : public ConvReference {
 public:
  double full_check_seconds(const Geometry& geometry) override {
    return seconds_to_check_every_element(geometry);
  }

  Tally check(const Geometry& geometry, const ConvTensors& tensors, const CheckRequest& request) override {
    return request.method == CheckMethod::full ? check_every_element(geometry, tensors, request.tolerance)
                                               : check_samples(geometry, tensors, request);
  }
};

}  // namespace

std::unique_ptr<ConvReference> make_host_conv_reference() {
  return std::make_unique<HostConvReference>();
}

}  // namespace convwatch::agent
