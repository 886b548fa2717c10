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
// `hopeless_ms` and long enough to time alone. `many_kernels` is Plan::is_many_kernels().
std::vector<double> sample_times(Device& device, const std::function<void()>& launch,
                                 std::chrono::duration<double> budget, double hopeless_ms = HUGE_VAL,
                                 bool many_kernels = false);

}  // namespace convwatch::agent
