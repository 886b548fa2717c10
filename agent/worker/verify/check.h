#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "agent/worker/verify/arithmetic.h"
#include "agent/worker/verify/tally.h"
#include "protocol/ops/terms.h"
#include "protocol/run.h"

namespace convwatch::agent {

// One output against its reference. A check scans every element, and compares all of them or a sample.
struct OutputCheck {
  std::string name;  // the operand's
  CheckMethod method = CheckMethod::full;
  std::int64_t samples = 0;  // how many elements the sampled check was to compare
  Tally tally{};
  double healthy_error = 0;  // the relative L2 error of a plain sum in this type; 0 if unknown or exact
  // Of wrong elements, where the operation can tell; such as "2^31 bytes".
  std::string boundary;      // the 32-bit limit at which they begin
  std::string limit_passed;  // the largest that any operand is above
};

inline bool is_clean(const Tally& tally) {
  return tally.bad == 0 && tally.non_finite == 0;
}

inline double relative_l2(const Tally& tally) {
  if (tally.non_finite > 0) return std::numeric_limits<double>::infinity();
  return tally.error_squares == 0 ? 0 : std::sqrt(tally.error_squares / tally.reference_squares);
}

inline Format format_of(DataType type) {
  constexpr std::array kFormats{Format::fp32, Format::tf32, Format::fp16, Format::bf16, Format::int8};
  return kFormats.at(static_cast<std::size_t>(type));
}

}  // namespace convwatch::agent
