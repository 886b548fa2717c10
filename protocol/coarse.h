#pragma once

#include <string_view>

#include "protocol/run.h"

namespace convwatch {

// Begins the detail of a result that is right for its solver's method, but far less accurate than its type
// allows.
inline constexpr std::string_view kCoarse = "right, but with ";

inline bool is_coarse(const Measurement& measurement) {
  return measurement.status == Status::ok && measurement.detail.starts_with(kCoarse);
}

}  // namespace convwatch
