#include "agent/worker/measure/criterion.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

constexpr int kSamplesToJudge = 7;

// A slow kernel may overrun the budget this many times to get the few samples that show a spread.
constexpr int kSamplesForSpread = 3;
constexpr double kLargestOverrun = 10;

constexpr double kWarmUpMs = 2;
constexpr double kMostWarmUpSamples = 5;
constexpr double kFewWarmUpSamples = 2;

}  // namespace

double median_uncertainty(std::span<const double> samples_ms) {
  const double middle = median(samples_ms);
  std::vector<double> deviations;
  for (const double sample : samples_ms) deviations.push_back(std::abs(sample - middle));
  // For normal noise the deviation is 1.4826 MAD, and the median's error is 1.2533 times the mean's.
  return 1.4826 * 1.2533 * median(deviations) / std::sqrt(static_cast<double>(samples_ms.size())) / middle;
}

int next_round(std::span<const double> samples_ms, double spent_seconds, double budget_seconds,
               double stable_uncertainty) {
  const auto taken = static_cast<int>(samples_ms.size());
  if (taken >= kMostSamples) return 0;
  if (taken >= kSamplesToJudge && median_uncertainty(samples_ms) <= stable_uncertainty) return 0;

  const double sample_seconds = median(samples_ms) / 1000;
  const double affordable = std::floor((budget_seconds - spent_seconds) / sample_seconds);
  if (affordable < 1)
    return taken < kSamplesForSpread && spent_seconds < kLargestOverrun * budget_seconds ? 1 : 0;

  const int wanted =
      taken < kSamplesToJudge ? kSamplesToJudge - taken : std::min(taken, kMostSamples - taken);
  return static_cast<int>(std::min<double>(wanted, affordable));
}

int warm_up_samples(double launch_ms, bool settles_soon) {
  return static_cast<int>(
      std::min(kWarmUpMs / launch_ms, settles_soon ? kFewWarmUpSamples : kMostWarmUpSamples));
}

}  // namespace convwatch::agent
