#pragma once

#include <string>
#include <string_view>

#include "server/detect/builds/timeline.h"

// A suite's step time is tracked as a series of its own, under a key that no run may use.
namespace convwatch::server {

inline constexpr std::string_view kStepPrefix = "step:";

inline std::string step_key(std::string_view suite) {
  return std::string(kStepPrefix).append(suite);
}

inline bool is_step_key(std::string_view problem) {
  return problem.starts_with(kStepPrefix);
}

// A few layers have no breadth to judge, and a whole find-db is no model.
inline bool has_step_time(const RunStamp& run) {
  return !run.partial && run.results >= 4 && run.results <= 20'000;
}

}  // namespace convwatch::server
