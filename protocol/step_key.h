#pragma once

#include <string>
#include <string_view>

// A suite's step time is tracked as a series of its own, under a key that no run may use.
namespace convwatch {

inline constexpr std::string_view kStepPrefix = "step:";

inline std::string step_key(std::string_view suite) {
  return std::string(kStepPrefix).append(suite);
}

inline bool is_step_key(std::string_view problem) {
  return problem.starts_with(kStepPrefix);
}

}  // namespace convwatch
