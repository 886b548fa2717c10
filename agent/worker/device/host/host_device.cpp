#include "agent/worker/device/host/host_device.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "agent/worker/device/host/machine.h"
#include "agent/worker/device/host/parallel.h"
#include "agent/worker/device/host/stopwatch.h"

namespace convwatch::agent {
namespace {

constexpr std::size_t kPageBytes = 4096;

class HostDevice : public Device {
 public:
  StringMap environment() const override {
    StringMap environment = describe_machine("/");
    environment["cpus"] = fmt::to_string(threads_);
    return environment;
  }

  StringMap conditions() override {
    const double busy = other_load_.busy_cpus();
    if (busy < 0.5) return {};
    return {{"other_users", fmt::format("other processes kept {:.1f} CPUs busy", busy)}};
  }

  void* stream() override { return nullptr; }
  bool healthy() override { return true; }

  // Linux grants more than it has, and then kills; a tenth is left to the library and the rest of the
  // machine.
  std::size_t free_bytes() override { return available_memory("/") / 10 * 9; }

  Buffer allocate(std::size_t bytes) override {
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
      throw Failure(Status::out_of_memory, fmt::format("cannot allocate {} bytes", bytes));
    // Huge pages, where the system grants them, come sooner and map to the caches alike in every process.
    static_cast<void>(madvise(data, bytes, MADV_HUGEPAGE));
    // Touched, so that it no longer counts as free.
    for (std::size_t page = 0; page < bytes; page += kPageBytes) static_cast<volatile char*>(data)[page] = 0;
    return {static_cast<std::byte*>(data), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
  }

  void fill_bytes(void* data, std::size_t bytes, std::uint8_t value) override {
    std::memset(data, value, bytes);
  }

  void fill_random(void* data, std::int64_t elements, const Fill& fill) override {
    constexpr std::int64_t kChunk = 1 << 18;
    parallel_for((elements + kChunk - 1) / kChunk, [=](std::int64_t chunk, int /*thread*/) {
      const Fill local = fill;  // a copy that the stores cannot alias
      const std::int64_t last = std::min((chunk + 1) * kChunk, elements);
      for (std::int64_t i = chunk * kChunk; i < last; ++i) store(data, local.format, i, local.value(i));
    });
  }

  void read(void* host, const void* data, std::size_t bytes) override { std::memcpy(host, data, bytes); }

  std::optional<std::size_t> digest(const void* data, std::size_t bytes) override {
    return std::hash<std::string_view>()({static_cast<const char*>(data), bytes});
  }

  std::vector<double> time(const std::function<void()>& launch, int samples, double expected_ms) override {
    // Short launches share a sample, which evens out the waking of threads.
    constexpr double kSampleMs = 0.5;
    const int launches =
        expected_ms > 0 ? static_cast<int>(std::clamp(kSampleMs / expected_ms, 1.0, 1000.0)) : 1;
    std::vector<double> times;
    Stopwatch stopwatch;
    for (int sample = 0; sample < samples; ++sample) {
      const double ms = stopwatch.milliseconds([&] {
        for (int i = 0; i < launches; ++i) launch();
      });
      times.push_back(ms / launches);
    }
    return times;
  }

 private:
  int threads_ = host_threads();
  OtherLoad other_load_;
};

}  // namespace

std::unique_ptr<Device> open_host_device(const Setup& setup) {
  if (setup.device != 0)
    throw CannotRun(fmt::format("there is no device {}: the host is device 0", setup.device));
  return std::make_unique<HostDevice>();
}

}  // namespace convwatch::agent
