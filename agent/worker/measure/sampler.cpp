#include "agent/worker/measure/sampler.h"

#include <algorithm>

#include "agent/worker/measure/criterion.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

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
                                 std::chrono::duration<double> budget) {
  const auto start = std::chrono::steady_clock::now();
  const auto spent = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  std::vector<double> samples = run_round(device, launch, 1, 0);
  if (const int warm_up = warm_up_samples(samples[0]); warm_up > 0) {
    // One short launch, timed alone, is mostly launch overhead: a guess at the time, not a sample.
    const double expected_ms = run_round(device, launch, warm_up, samples[0]).back();
    samples = run_round(device, launch, 1, expected_ms);
  }
  while (const int count = next_round(samples, spent(), budget.count())) {
    const std::vector<double> more = run_round(device, launch, count, median(samples));
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

}  // namespace convwatch::agent
