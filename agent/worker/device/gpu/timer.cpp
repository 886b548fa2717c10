#include "agent/worker/device/gpu/timer.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>

#include "agent/worker/device/gpu/kernels/kernels.h"

namespace convwatch::agent::gpu {
namespace {

// An event costs a microsecond or two, so a sample repeats a short kernel until it lasts this long.
constexpr double kShortestSampleMs = 0.25;
constexpr int kMostLaunchesPerSample = 32;
// The runtime's queue takes about a thousand kernels before it blocks, and a launch may be several.
constexpr int kMostLaunchesPerBatch = 128;
constexpr double kLongestLeadInMs = 1;
// The gate must give way by itself to a library that waits for the stream inside a launch.
constexpr long long kGateMs = 20;
// Events tick in steps of about this, and a sample has to be positive.
constexpr double kResolutionMs = 32e-6;

// Closed while it lives, so that it also opens when a launch throws.
class Gate {
 public:
  Gate(Stream stream, unsigned& flag, unsigned ticket, long long most_ticks) : flag_(flag), ticket_(ticket) {
    require(hold(stream, &flag, ticket, most_ticks), "hold the stream");
  }
  ~Gate() { std::atomic_ref(flag_).store(ticket_); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

 private:
  unsigned& flag_;
  unsigned ticket_;
};

int launches_per_sample(double expected_ms) {
  if (expected_ms <= 0) return 1;
  return static_cast<int>(
      std::min<double>(std::ceil(kShortestSampleMs / expected_ms), kMostLaunchesPerSample));
}

}  // namespace

Timer::Timer(Stream stream)
    : stream_(stream), flag_(make_pinned_word()), gate_ticks_(kGateMs * tick_rate_khz()) {}

std::vector<double> Timer::time(const std::function<void()>& launch, int samples, double expected_ms) {
  // A first launch loads its kernels, which waits for the device and so for the gate.
  Batch batch{.launches_per_sample = launches_per_sample(expected_ms),
              .gated = expected_ms > 0,
              .lead_in = expected_ms > 0 && expected_ms < kLongestLeadInMs};
  std::vector<double> times_ms;
  for (int left = samples; left > 0; left -= batch.samples) {
    batch.samples = std::min(left, kMostLaunchesPerBatch / batch.launches_per_sample);
    enqueue(launch, batch);
    collect(batch, times_ms);
  }
  return times_ms;
}

void Timer::enqueue(const std::function<void()>& launch, const Batch& batch) {
  while (std::ssize(events_) <= batch.samples) events_.push_back(make_event());
  std::optional<Gate> gate;
  if (batch.gated) gate.emplace(stream_, *flag_, ++ticket_, gate_ticks_);
  if (batch.lead_in) launch();
  require(GPU(EventRecord)(events_[0].get(), stream_), "record an event");
  for (int sample = 1; sample <= batch.samples; ++sample) {
    for (int i = 0; i < batch.launches_per_sample; ++i) launch();
    require(GPU(EventRecord)(events_[sample].get(), stream_), "record an event");
  }
}

void Timer::collect(const Batch& batch, std::vector<double>& times_ms) {
  require(GPU(EventSynchronize)(events_[batch.samples].get()), "run the solver");
  for (int sample = 0; sample < batch.samples; ++sample) {
    float ms = 0;
    require(GPU(EventElapsedTime)(&ms, events_[sample].get(), events_[sample + 1].get()), "read an event");
    times_ms.push_back(std::max<double>(ms, kResolutionMs) / batch.launches_per_sample);
  }
}

}  // namespace convwatch::agent::gpu
