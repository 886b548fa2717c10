#pragma once

#include <span>

// When to stop sampling: pure functions of the samples so far.
namespace convwatch::agent {

inline constexpr int kMostSamples = 100;

// A median is stable at this uncertainty. A launch of many kernels varies too much to reach the first.
inline constexpr double kStableUncertainty = 0.002;
inline constexpr double kManyKernelsUncertainty = 0.01;

// The standard error of the median over the median, estimated so that outliers do not count.
double median_uncertainty(std::span<const double> samples_ms);

// How many samples to take next; 0 to stop. `samples_ms` is not empty.
int next_round(std::span<const double> samples_ms, double spent_seconds, double budget_seconds,
               double stable_uncertainty = kStableUncertainty);

// How many samples to discard after the first launches, of which the last took `launch_ms`. A GPU's
// kernel `settles_soon`: it has only caches to fill, and no threads to wake.
int warm_up_samples(double launch_ms, bool settles_soon = false);

}  // namespace convwatch::agent
