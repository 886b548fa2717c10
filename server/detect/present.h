#pragma once

#include <cstdint>

#include "server/detect/finding.h"

namespace convwatch::server {

// An open finding with its present state as `after`, and the ratio of that. A fixed one stays as it began.
Finding as_it_stands(Finding finding);

// The time that a finding adds to a training step; 0 unless it is a loss of time.
double cost_ms(const Finding& finding, std::int64_t count);

}  // namespace convwatch::server
