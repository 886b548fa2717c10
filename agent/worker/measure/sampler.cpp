#include "agent/worker/measure/sampler.h"

#include <algorithm>
#include <array>
#include <thread>

#include "agent/worker/measure/criterion.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

// For a card to get its clock back.
constexpr std::array kPauses{std::chrono::milliseconds(20), std::chrono::milliseconds(200)};
// Less than this is noise, and to keep the faster of two such timings would bias them.
constexpr double kClearGain = 1.03;

// A busy card touches its power cap all the time, mostly without losing any speed.
bool is_disturbed(const Device& device, const StringMap& conditions) {
  if (conditions.contains("other_users") || conditions.contains("other_processes")) return true;
  if (!conditions.contains("throttling")) return false;
  const StringMap environment = device.environment();
  const auto clock = conditions.find("clock_mhz");
  const auto most = environment.find("max_clock_mhz");
  return clock == conditions.end() || most == environment.end() ||
         std::stod(clock->second) * kClearGain < std::stod(most->second);
}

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

  // Without an expected time the device does not hold its queue, which such a launch would overfill.
  const auto take = [&](int count, double expected_ms) {
    return run_round(device, launch, count, many_kernels ? 0 : expected_ms);
  };

  std::vector<double> samples = take(1, 0);
  if (const int warm_up = warm_up_samples(samples[0]); warm_up > 0) {
    // One short launch, timed alone, is mostly launch overhead: a guess at the time, not a sample.
    const double expected_ms = take(warm_up, samples[0]).back();
    samples = take(1, expected_ms);
  } else if (samples[0] > hopeless_ms) {
    return samples;
  }
  const double stable = many_kernels ? kHostPacedUncertainty : kStableUncertainty;
  while (const int count = next_round(samples, spent(), budget.count(), stable)) {
    const std::vector<double> more = take(count, median(samples));
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

Timing sample_calmly(Device& device, const std::function<std::vector<double>()>& sample) {
  Timing kept{sample(), device.conditions()};
  if (!is_disturbed(device, kept.conditions)) return kept;
  for (const std::chrono::milliseconds pause : kPauses) {
    std::this_thread::sleep_for(pause);
    Timing again{sample(), device.conditions()};
    if (!is_disturbed(device, again.conditions)) return again;
    const double gain = median(kept.time_ms) / median(again.time_ms);
    // The same time twice is the device's steady state: a neighbour that stays, or the kernel's own heat.
    if (gain < kClearGain && gain > 1 / kClearGain) break;
    if (gain > 1) kept = std::move(again);
  }
  return kept;
}

}  // namespace convwatch::agent
