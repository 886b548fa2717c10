#pragma once

#include <string>

#include "server/detect/builds/timeline.h"

namespace convwatch::server {

inline Timestamp hour(int hours) {
  using namespace std::chrono_literals;
  return std::chrono::sys_days{2026y / 9 / 7} + std::chrono::hours(hours);
}

// Builds 1 to `count`, some hours apart and without runs.
inline Timeline timeline_of(int count, int hours_apart = 24) {
  std::vector<BuildKey> builds;
  for (int id = 1; id <= count; ++id) builds.push_back({id, hour(hours_apart * id), std::to_string(id)});
  return {builds, {}};
}

}  // namespace convwatch::server
