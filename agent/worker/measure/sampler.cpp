#include "agent/worker/measure/sampler.h"

#include <algorithm>

#include "agent/worker/measure/criterion.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

// From here on, the cost of launching is a small part of one launch that is timed alone.
constexpr double kLongLaunchMs = 1;

// The device takes a round's samples all at once, so that it can queue launches back to back and no work of
// the host falls between them.
std::vector<double> run_round(Device& device, const std::function<void()>& launch, int samples,
                              double expected_ms) {
  std::vector<double> times_ms = device.time(launch, samples, expected_ms);
  if (std::ssize(times_ms) != samples) throw Failure(Status::error, "the device's timer lost samples");
  for (double& ms : times_ms) ms = std::max(ms, kShortestMs);
  return times_ms;
}

}  // namespace

std::vector<double> sample_times(Device& device, const std::function<void()>& launch,
                                 std::chrono::duration<double> budget, double hopeless_ms,
                                 bool many_kernels) {
  const auto start = std::chrono::steady_clock::now();
  const auto spent = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  const std::function<void()> replay = many_kernels ? device.record(launch) : nullptr;
  // Without an expected time the device does not hold its queue, which many kernels would overfill.
  const auto take = [&](int count, double expected_ms) {
    constexpr double kLongestHeldReplayMs = 0.25;
    const bool is_held = !many_kernels || (replay && expected_ms < kLongestHeldReplayMs);
    return run_round(device, replay ? replay : launch, count, is_held ? expected_ms : 0);
  };

  std::vector<double> samples = take(1, 0);
  if (samples[0] > std::max(hopeless_ms, kLongLaunchMs)) return samples;
  if (const int warm_up = warm_up_samples(samples[0]); warm_up > 0) {
    // One short launch, timed alone, is mostly launch overhead: a guess at the time, not a sample.
    const double expected_ms = take(warm_up, samples[0]).back();
    samples = take(1, expected_ms);
  }
  const double stable = many_kernels ? kManyKernelsUncertainty : kStableUncertainty;
  while (const int count = next_round(samples, spent(), budget.count(), stable)) {
    const std::vector<double> more = take(count, median(samples));
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

}  // namespace convwatch::agent
