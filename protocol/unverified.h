#pragma once

#include <string_view>

#include "protocol/run.h"

namespace convwatch {

// Begins the detail of an error that is the check's, and says nothing about the solver.
inline constexpr std::string_view kNotVerified = "not verified: ";

inline bool is_unverified(const Measurement& measurement) {
  return measurement.status == Status::error && measurement.detail.starts_with(kNotVerified);
}

}  // namespace convwatch
