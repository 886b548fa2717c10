#include "agent/worker/device/gpu/gpu_device.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "agent/worker/device/gpu/capture.h"
#include "agent/worker/device/gpu/card.h"
#include "agent/worker/device/gpu/kernels/kernels.h"
#include "agent/worker/device/gpu/replay.h"
#include "agent/worker/device/gpu/timer.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace gpu {
namespace {

constexpr int kBlocksPerMultiprocessor = 8;
constexpr int kPaceSamples = 3;
constexpr double kOneLaunchASampleMs = 1;

class CardDevice final : public GpuDevice {
 public:
  explicit CardDevice(int index)
      : index_(index),
        card_(select_card(index)),
        stream_(make_stream()),
        timer_(stream_.get()),
        sums_(make_buffer(sizeof(std::uint64_t) * grid().blocks)) {
    require_kernels();
  }

  StringMap environment() const override { return card_.environment; }
  StringMap conditions() override { return card_.monitor ? card_.monitor->conditions() : StringMap{}; }
  void* stream() override { return stream_.get(); }

  bool healthy() override {
    // Reading an error clears it, unless it is sticky.
    static_cast<void>(GPU(DeviceSynchronize)());
    static_cast<void>(GPU(GetLastError)());
    return GPU(DeviceSynchronize)() == GPU(Success);
  }

  int count() const override {
    int cards = 0;
    require(GPU(GetDeviceCount)(&cards), "count the devices");
    return cards;
  }

  void enter_thread() const override { require(GPU(SetDevice)(index_), "select the device"); }

  std::function<void()> record(const std::function<void()>& launch) override {
    return record_graph(stream_.get(), launch);
  }

  std::size_t free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    require(GPU(MemGetInfo)(&free, &total), "tell its free memory");
    return free;
  }

  Buffer allocate(std::size_t bytes) override { return make_buffer(bytes); }

  void fill_bytes(void* data, std::size_t bytes, std::uint8_t value) override {
    if (bytes > 0) require(GPU(MemsetAsync)(data, value, bytes, stream_.get()), "fill memory");
  }

  void fill_random(void* data, std::int64_t elements, const Fill& values) override {
    require(fill(grid(), data, elements, values), "fill a tensor");
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    require(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), stream_.get()), "copy memory");
  }

  void read(void* host, const void* data, std::size_t bytes) override {
    gpu::copy(stream_.get(), host, data, bytes);
  }

  std::optional<std::size_t> digest(const void* data, std::size_t bytes) override {
    std::vector<std::uint64_t> sums(grid().blocks);
    require(digest_parts(grid(), data, static_cast<std::int64_t>(bytes), as<std::uint64_t>(sums_)),
            "hash a tensor");
    read(sums.data(), sums_.get(), sums.size() * sizeof(std::uint64_t));
    return std::reduce(sums.begin(), sums.end());
  }

  std::optional<double> pace_ms() override {
    const auto launch = [&] { require(pace(stream_.get(), as<float>(sums_)), "time its clock"); };
    // Loading a kernel waits for the device, and so for the gate.
    if (!std::exchange(has_paced_, true)) launch();
    return median(timer_.time(launch, kPaceSamples, kOneLaunchASampleMs));
  }

  Kernels capture(const std::function<void()>& launch) override {
    return capture_launches(stream_.get(), launch);
  }

  std::vector<double> time(const std::function<void()>& launch, int samples, double expected_ms) override {
    return timer_.time(launch, samples, expected_ms);
  }

  int multiprocessors() const override { return card_.multiprocessors; }

 private:
  Grid grid() const { return {stream_.get(), kBlocksPerMultiprocessor * card_.multiprocessors}; }

  // Kernels that do not compile or run here should be said once, and not fail every problem.
  void require_kernels() {
    const Error error = fill({stream_.get(), 1}, nullptr, 0, Fill{});
    if (error == GPU(Success)) return;
    throw CannotRun(fmt::format("our kernels do not run on this {} card ({}){}",
                                card_.environment.at("architecture"), GPU(GetErrorString)(error),
                                kArchitectureAdvice));
  }

  int index_;
  Card card_;
  OwnedStream stream_;
  Timer timer_;
  Buffer sums_;  // of a digest, one for each block
  bool has_paced_ = false;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<GpuDevice> open_gpu_device(const Setup& setup) {
  try {
    return std::make_unique<gpu::CardDevice>(setup.device);
  } catch (const Failure& failure) {
    throw CannotRun(failure.what());
  }
}

}  // namespace convwatch::agent
