#include "agent/worker/ops/rnn/gpu/gpu_machine.h"

#include <algorithm>
#include <optional>

#include "agent/worker/device/gpu/launch.h"
#include "agent/worker/device/gpu/tallies.h"
#include "agent/worker/ops/rnn/gpu/entry_points.h"

namespace convwatch {
std::span<const EmbeddedFile> rnn_kernels();
}

#define KERNEL(name) GPU_KERNEL(rnn_kernels, name)

namespace convwatch::agent::rnn {
namespace {

using namespace gpu;

constexpr int kResidentBlocks = 2;  // on a multiprocessor
constexpr std::int64_t kMostBlocks = 1 << 16;
constexpr std::int64_t kLeastSplitDepth = std::int64_t{4} * kTileDepth;

std::int64_t parts(std::int64_t total, std::int64_t part) {
  return (total + part - 1) / part;
}

void launched(Error error) {
  require(error, "run the reference");
}

class GpuMachine final : public Machine {
 public:
  explicit GpuMachine(Grid grid) : grid_(grid) {}

  void run(const Drawing& drawing) override {
    launched(KERNEL(cw_rnn_draw)(over(drawing.elements), drawing));
  }
  void run(const ForwardStep& step) override { launched(KERNEL(cw_rnn_forward)(over(step.elements), step)); }
  void run(const BackwardStep& step) override {
    launched(KERNEL(cw_rnn_backward)(over(step.elements), step));
  }

  void run(const Product& product) override {
    SplitProduct work{product};
    const std::int64_t wanted = std::max<std::int64_t>(grid_.blocks / work.tiles(), 1);
    work.split_depth = std::max(parts(product.depth, wanted * kTileDepth) * kTileDepth, kLeastSplitDepth);
    work.splits = parts(product.depth, work.split_depth);
    work.partial_sums = partial_sums(product.rows * product.columns);
    const auto multiply =
        product.b.variances != nullptr ? KERNEL(cw_rnn_multiply_noisy) : KERNEL(cw_rnn_multiply_exact);
    launched(multiply(over(work.tiles() * work.splits * kBlockThreads), work));
    if (work.splits > 1) launched(KERNEL(cw_rnn_join_splits)(over(product.rows * product.columns), work));
  }

  Tally compare(const Comparison& comparison) override {
    if (!tallies_) tallies_.emplace(grid_);
    launched(KERNEL(cw_rnn_compare)(on(grid_), comparison, tallies_->start()));
    return tallies_->total();
  }

 private:
  Launch over(std::int64_t threads) const {
    return on({grid_.stream, static_cast<int>(std::min(parts(threads, kBlockThreads), kMostBlocks))});
  }

  // A split product has at most one tile for each block of the grid.
  Matrix partial_sums(std::int64_t columns) {
    const std::size_t room = static_cast<std::size_t>(grid_.blocks) * kTile * kTile;
    if (!partial_sums_) partial_sums_ = make_buffer(room * (sizeof(double) + sizeof(float)));
    double* const sums = as<double>(partial_sums_);
    return {sums, reinterpret_cast<float*>(sums + room), columns};
  }

  Grid grid_;
  std::optional<Tallies> tallies_;
  Buffer partial_sums_;
};

}  // namespace

std::unique_ptr<Machine> make_gpu_machine(GpuDevice& device) {
  return std::make_unique<GpuMachine>(
      gpu::Grid{static_cast<gpu::Stream>(device.stream()), kResidentBlocks * device.multiprocessors()});
}

}  // namespace convwatch::agent::rnn
