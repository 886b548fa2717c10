#pragma once

#include <cstddef>
#include <vector>

#include "server/detect/finding.h"
#include "server/detect/observation.h"
#include "server/detect/thresholds.h"

namespace convwatch::server {

// Of one rule in one series. What would be one more changes the newest one's `now` instead.
inline constexpr std::size_t kMostOpen = 8;

// One build's step, as the rules see it. Every change to a finding goes through it, and so is returned.
struct Step {
  BuildId build = 0;
  const Thresholds& thresholds;
  std::vector<Finding> changed;

  void report(Finding& finding);
  void confirm(Finding& finding);
  void fix(Finding& finding);
  void follow(Finding& finding, Snapshot now);

  bool reported(FindingKind kind) const;
};

Snapshot snapshot_of(const Observation& run);

}  // namespace convwatch::server
