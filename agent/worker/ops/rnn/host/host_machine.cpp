#include "agent/worker/ops/rnn/host/host_machine.h"

#include <algorithm>
#include <array>
#include <vector>

#include "agent/worker/device/host/parallel.h"

namespace convwatch::agent::rnn {
namespace {

// A tile's operands fit the second-level cache, and a patch's sums the registers.
constexpr std::int64_t kTile = 64;
constexpr std::int64_t kTileDepth = 128;
constexpr int kPatchRows = 4;
constexpr int kPatchColumns = 8;
// Below these, starting threads costs more than it saves.
constexpr std::int64_t kChunk = 1 << 14;
constexpr double kLeastSharedTerms = 1 << 20;

std::int64_t parts(std::int64_t total, std::int64_t part) {
  return (total + part - 1) / part;
}

// One depth of a patch's rows or columns.
template <int Lines>
struct Slice {
  std::array<double, Lines> values;
  std::array<float, Lines> squares;
  std::array<float, Lines> variances;
};

using Left = Slice<kPatchRows>;
using Right = Slice<kPatchColumns>;
using Doubles = double __attribute__((vector_size(32), aligned(8), may_alias));
using Floats = float __attribute__((vector_size(32), aligned(4), may_alias));

struct Patch {
  std::array<std::array<double, kPatchColumns>, kPatchRows> values;
  std::array<std::array<float, kPatchColumns>, kPatchRows> variances;
};

[[gnu::always_inline]] inline void add_products(const Left* a, const Right* b, std::int64_t depth,
                                                Patch& patch) {
  Doubles low[kPatchRows] = {};
  Doubles high[kPatchRows] = {};
  Floats noise[kPatchRows] = {};
  for (std::int64_t k = 0; k < depth; ++k) {
    const auto* values = reinterpret_cast<const Doubles*>(b[k].values.data());
#pragma GCC unroll 4
    for (int row = 0; row < kPatchRows; ++row) {
      low[row] += values[0] * a[k].values[row];
      high[row] += values[1] * a[k].values[row];
      noise[row] += *reinterpret_cast<const Floats*>(b[k].squares.data()) * a[k].variances[row] +
                    *reinterpret_cast<const Floats*>(b[k].variances.data()) * a[k].squares[row];
    }
  }
#pragma GCC unroll 4
  for (int row = 0; row < kPatchRows; ++row) {
    auto* values = reinterpret_cast<Doubles*>(patch.values[row].data());
    values[0] += low[row];
    values[1] += high[row];
    *reinterpret_cast<Floats*>(patch.variances[row].data()) += noise[row];
  }
}

#if defined(__x86_64__)
[[gnu::target("fma")]] void add_products_fma(const Left* a, const Right* b, std::int64_t depth,
                                             Patch& patch) {
  add_products(a, b, depth, patch);
}
#endif

void multiply_patch(const Left* a, const Right* b, std::int64_t depth, Patch& patch) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("fma")) return add_products_fma(a, b, depth, patch);
#endif
  add_products(a, b, depth, patch);
}

// Lays out a matrix's rows patch by patch. The unused part of a last patch is zeros.
template <int Lines, class Variance>
void pack(const Matrix& matrix, std::int64_t lines, std::int64_t depth, Variance variance_of,
          std::vector<Slice<Lines>>& slices) {
  slices.assign(static_cast<std::size_t>(parts(lines, Lines) * depth), {});
  for (std::int64_t line = 0; line < lines; ++line) {
    Slice<Lines>* slice = &slices[line / Lines * depth];
    for (std::int64_t k = 0; k < depth; ++k, ++slice) {
      const Noisy x = matrix.get(line, k);
      slice->values[line % Lines] = x.value;
      slice->squares[line % Lines] = static_cast<float>(squared(x.value));
      slice->variances[line % Lines] = variance_of(x);
    }
  }
}

// Computes tiles of a product, on one thread.
class TileMultiplier {
 public:
  void multiply(const Product& p, std::int64_t first_row, std::int64_t first_column) {
    const std::int64_t rows = std::min(kTile, p.rows - first_row);
    const std::int64_t columns = std::min(kTile, p.columns - first_column);
    const std::int64_t across = parts(columns, kPatchColumns);
    patches_.assign(static_cast<std::size_t>(parts(rows, kPatchRows) * across), {});
    const auto of_left = [&](Noisy x) { return p.left_variance(x); };
    const auto of_right = [](Noisy x) { return static_cast<float>(x.variance); };
    for (std::int64_t first = 0; first < p.depth; first += kTileDepth) {
      const std::int64_t depth = std::min(kTileDepth, p.depth - first);
      pack(p.a.from(first_row, first), rows, depth, of_left, left_);
      pack(p.b.from(first, first_column).transposed(), columns, depth, of_right, right_);
      for (std::int64_t i = 0; i < std::ssize(patches_); ++i)
        multiply_patch(&left_[i / across * depth], &right_[i % across * depth], depth, patches_[i]);
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) {
        const Patch& patch = patches_[row / kPatchRows * across + column / kPatchColumns];
        const std::int64_t i = row % kPatchRows;
        const std::int64_t j = column % kPatchColumns;
        p.finish(first_row + row, first_column + column, {patch.values[i][j], patch.variances[i][j]});
      }
    }
  }

 private:
  std::vector<Left> left_;
  std::vector<Right> right_;
  std::vector<Patch> patches_;
};

template <class Work>
void for_each_element(const Work& work) {
  parallel_for(parts(work.elements, kChunk), [&](std::int64_t chunk, int /*thread*/) {
    for (std::int64_t i = chunk * kChunk; i < std::min(work.elements, (chunk + 1) * kChunk); ++i) work(i);
  });
}

class HostMachine final : public Machine {
 public:
  void run(const Drawing& drawing) override { for_each_element(drawing); }
  void run(const ForwardStep& step) override { for_each_element(step); }
  void run(const BackwardStep& step) override { for_each_element(step); }

  void run(const Product& p) override {
    multipliers_.resize(static_cast<std::size_t>(host_threads()));
    const std::int64_t across = parts(p.columns, kTile);
    const std::int64_t tiles = parts(p.rows, kTile) * across;
    const auto multiply = [&](std::int64_t tile, int thread) {
      multipliers_[thread].multiply(p, tile / across * kTile, tile % across * kTile);
    };
    if (static_cast<double>(p.rows * p.columns) * static_cast<double>(p.depth) >= kLeastSharedTerms)
      return parallel_for(tiles, multiply);
    for (std::int64_t tile = 0; tile < tiles; ++tile) multiply(tile, 0);
  }

  // The chunks merge in their order, so that the error does not depend on the threads.
  Tally compare(const Comparison& comparison) override {
    std::vector<Tally> tallies(static_cast<std::size_t>(parts(comparison.elements, kChunk)));
    parallel_for(std::ssize(tallies), [&](std::int64_t chunk, int /*thread*/) {
      Tally tally{};
      for (std::int64_t i = chunk * kChunk; i < std::min(comparison.elements, (chunk + 1) * kChunk); ++i)
        comparison(i, tally);
      tallies[chunk] = tally;
    });
    Tally total{};
    for (const Tally& tally : tallies) total.merge(tally);
    return total;
  }

 private:
  std::vector<TileMultiplier> multipliers_;
};

}  // namespace

std::unique_ptr<Machine> make_host_machine() {
  return std::make_unique<HostMachine>();
}

}  // namespace convwatch::agent::rnn
