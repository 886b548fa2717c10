#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "agent/worker/device/device.h"

namespace convwatch::agent {

// Shorter times are reported as this, since a run document holds only positive ones.
inline constexpr double kShortestMs = 1e-6;

// Warms up, then samples the device time of `launch` until the median is stable or the budget is spent.
// `launch` has already run once. Gives at least one sample, in milliseconds.
std::vector<double> sample_times(Device& device, const std::function<void()>& launch,
                                 std::chrono::duration<double> budget);

}  // namespace convwatch::agent
