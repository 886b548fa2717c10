#include "agent/worker/measure/sampler.h"

#include <algorithm>

#include "agent/worker/measure/criterion.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

// From here on, the cost of launching is a small part of one launch that is timed alone.
constexpr double kLongLaunchMs = 1;

}  // namespace

std::vector<double> sample_times(const LaunchTimer& timer, std::chrono::duration<double> budget,
                                 double hopeless_ms) {
  const auto start = std::chrono::steady_clock::now();
  const auto spent = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  std::vector<double> samples = timer.take(1, 0);
  if (samples[0] > hopeless_ms && samples[0] <= kLongLaunchMs) samples = timer.take(1, samples[0]);
  if (samples[0] > hopeless_ms) return samples;
  if (const int warm_up = warm_up_samples(samples[0], timer.settles_soon()); warm_up > 0) {
    // One short launch, timed alone, is mostly launch overhead: a guess at the time, not a sample.
    const double expected_ms = timer.take(warm_up, samples[0]).back();
    samples = timer.take(1, expected_ms);
  }
  const double stable = timer.has_many_kernels() ? kManyKernelsUncertainty : kStableUncertainty;
  while (const int count = next_round(samples, spent(), budget.count(), stable)) {
    const std::vector<double> more = timer.take(count, median(samples));
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

}  // namespace convwatch::agent
