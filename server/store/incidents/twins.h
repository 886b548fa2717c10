#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "server/detect/finding.h"
#include "server/store/ids.h"

namespace convwatch::server {

// An incident that shows the same event as another; docs/detection.md gives the rule.
struct Twin {
  std::int64_t id = 0;
  Id target_id = 0;
  std::string target;
  std::string suite;
  FindingState state = FindingState::open;
  Confidence confidence = Confidence::suspected;
  double cost_ms = 0;
};

// For each of the incidents that has any, by target and suite. They are worked out on each call, so the order
// in which targets report does not matter. `visible` holds LIKE patterns of the targets that may be named.
std::map<std::int64_t, std::vector<Twin>> read_twins(db::Connection& db,
                                                     std::span<const std::int64_t> incidents,
                                                     const std::vector<std::string>& visible);

}  // namespace convwatch::server
