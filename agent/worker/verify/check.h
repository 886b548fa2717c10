#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "agent/worker/verify/tally.h"
#include "protocol/ops/terms.h"
#include "protocol/run.h"

namespace convwatch::agent {

enum class Arithmetic { direct, transformed };  // transformed: Winograd or FFT, which amplify rounding

// One output against its reference. A check scans every element, and compares all of them or a sample.
struct OutputCheck {
  std::string name;  // the operand's
  CheckMethod method = CheckMethod::full;
  std::int64_t samples = 0;  // how many elements the sampled check was to compare
  Tally tally{};
  // Of wrong elements, where the operation can tell; such as "2^31 bytes".
  std::string boundary;      // the 32-bit limit at which they begin
  std::string limit_passed;  // the largest that any operand is above
};

inline bool is_clean(const Tally& tally) {
  return tally.bad == 0 && tally.non_finite == 0;
}

inline Format format_of(DataType type) {
  constexpr std::array kFormats{Format::fp32, Format::tf32, Format::fp16, Format::bf16, Format::int8};
  return kFormats.at(static_cast<std::size_t>(type));
}

}  // namespace convwatch::agent
