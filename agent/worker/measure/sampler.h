#pragma once

#include <chrono>
#include <cmath>
#include <functional>
#include <vector>

#include "agent/worker/device/device.h"

namespace convwatch::agent {

// Shorter times are reported as this, since a run document holds only positive ones.
inline constexpr double kShortestMs = 1e-6;

// Warms up, then samples the device time of `launch` until the median is stable or the budget is spent.
// `launch` has already run once. Gives at least one sample, in milliseconds, and only one where that is above
// `hopeless_ms` and needs no warm-up. `many_kernels` is Plan::is_many_kernels().
std::vector<double> sample_times(Device& device, const std::function<void()>& launch,
                                 std::chrono::duration<double> budget, double hopeless_ms = HUGE_VAL,
                                 bool many_kernels = false);

struct Timing {
  std::vector<double> time_ms;
  StringMap conditions;  // the device's, right after those samples
};

// Calls `sample` again, after a pause, where the device was disturbed. It gives the first undisturbed timing,
// and otherwise the first one, unless a later one is clearly faster.
Timing sample_calmly(Device& device, const std::function<std::vector<double>()>& sample);

}  // namespace convwatch::agent
