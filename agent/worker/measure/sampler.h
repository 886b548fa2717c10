#pragma once

#include <chrono>
#include <cmath>
#include <vector>

#include "agent/worker/measure/launch_timer.h"

namespace convwatch::agent {

// Warms up, then samples until the median is stable or the budget is spent. Gives at least one sample, in
// milliseconds, and only one where that is above `hopeless_ms` and long enough to time alone.
std::vector<double> sample_times(const LaunchTimer& timer, std::chrono::duration<double> budget,
                                 double hopeless_ms = HUGE_VAL);

}  // namespace convwatch::agent
