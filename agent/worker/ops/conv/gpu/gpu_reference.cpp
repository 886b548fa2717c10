#include "agent/worker/ops/conv/gpu/gpu_reference.h"

#include <algorithm>
#include <limits>

#include "agent/worker/device/gpu/tallies.h"
#include "agent/worker/device/gpu/timer.h"
#include "agent/worker/ops/conv/gpu/kernels/kernels.h"
#include "agent/worker/ops/conv/gpu/lowering/lowering.h"

namespace convwatch::agent {
namespace gpu {
namespace {

// Of the rate of plain fp64 multiply-adds: what the reference reaches without matrix instructions.
constexpr double kEfficiency = 0.4;
constexpr double kLaunchSeconds = 10e-6;

class GpuConvReference final : public ConvReference {
 public:
  GpuConvReference(Stream stream, int multiprocessors)
      : multiprocessors_(multiprocessors),
        grid_{stream,
              multiprocessors * std::max(resident_blocks(kWideColumns), resident_blocks(kNarrowColumns))},
        tallies_(grid_),
        scratch_(make_buffer(partial_sums_room(multiprocessors) * sizeof(double))) {
    load_reference_kernels();
  }

  double full_check_seconds(const Geometry& geometry) override {
    // The products of a strided dgrad are much alike, and there may be very many.
    constexpr std::int64_t kMostLookedAt = 64;
    const std::int64_t count = product_count(geometry);
    const std::int64_t looked_at = std::min(count, kMostLookedAt);
    double seconds = 0;
    for (std::int64_t i = 0; i < looked_at; ++i) {
      const auto product = lower(geometry, i);
      if (!product) return std::numeric_limits<double>::infinity();
      const double flops = tiled_flops(*product, tile(*product, multiprocessors_));
      seconds += kLaunchSeconds + flops / (kEfficiency * fp64_flops_per_second());
    }
    return seconds * static_cast<double>(count) / static_cast<double>(looked_at);
  }

  Tally check(const Geometry& geometry, const ConvTensors& tensors, const CheckRequest& request) override {
    const Comparison comparison{geometry,  request.tolerance, tensors.x,
                                tensors.w, tensors.y,         tallies_.start()};
    if (request.method == CheckMethod::full) {
      compare_everything(comparison);
    } else {
      compare_some(comparison, request.samples);
    }
    return tallies_.total();
  }

 private:
  void compare_everything(const Comparison& comparison) {
    for (std::int64_t i = 0; i < product_count(comparison.geometry); ++i) {
      const auto product = lower(comparison.geometry, i);
      if (!product) throw Failure(Status::error, "the padded image is too large for the full check");
      require(compare_product(grid_, comparison, *product, tile(*product, multiprocessors_),
                              as<double>(scratch_)),
              "run the reference");
    }
  }

  void compare_some(const Comparison& comparison, const std::vector<std::int64_t>& samples) {
    const Geometry& g = comparison.geometry;
    require(scan_output(grid_, comparison.output(), g.format, g.output().elements(), comparison.tallies),
            "scan the output");
    const std::int64_t room = partial_sums_room(multiprocessors_);
    for (std::int64_t first = 0; first < std::ssize(samples); first += room) {
      const std::int64_t count = std::min(room, std::ssize(samples) - first);
      copy(grid_.stream, scratch_.get(), &samples[first], count * sizeof(std::int64_t));
      require(compare_samples(grid_, comparison, as<std::int64_t>(scratch_), count), "run the reference");
    }
  }

  // Measured, since cards of one generation differ by a factor of 32 and the runtimes do not tell.
  double fp64_flops_per_second() {
    if (fp64_rate_ == 0) {
      const auto probe = [&] { require(probe_fp64(grid_, as<double>(scratch_)), "measure its fp64 rate"); };
      const double ms = std::ranges::min(Timer(grid_.stream).time(probe, 4, 0));
      fp64_rate_ = 1e3 * grid_.blocks * kBlockThreads * kProbeFlops / ms;
    }
    return fp64_rate_;
  }

  int multiprocessors_;
  Grid grid_;
  Tallies tallies_;
  Buffer scratch_;  // partial sums, or samples
  double fp64_rate_ = 0;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<ConvReference> make_gpu_conv_reference(GpuDevice& device) {
  return std::make_unique<gpu::GpuConvReference>(static_cast<gpu::Stream>(device.stream()),
                                                 device.multiprocessors());
}

}  // namespace convwatch::agent
