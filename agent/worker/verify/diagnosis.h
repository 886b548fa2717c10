#pragma once

#include <cstdint>
#include <optional>

#include "agent/worker/verify/check.h"

namespace convwatch::agent {

inline bool is_clean(const Tally& tally) {
  return tally.bad == 0 && tally.non_finite == 0;
}

// All that is known about one solver's output.
struct Evidence {
  CheckMethod method = CheckMethod::full;
  Tally tally{};
  std::int64_t guard_bytes = 0;  // overwritten around the tensors and the workspace
  bool overwrote_input = false;
  // From further launches, after wrong elements.
  std::optional<Tally> with_zeroed_workspace;
  bool passed_later = false;  // under the very conditions in which it had failed

  bool elements_pass() const { return is_clean(tally); }
  bool passes() const { return elements_pass() && guard_bytes == 0 && !overwrote_input; }
};

// Sets the result's error and check. If the output is wrong, also its status, diagnosis and detail.
void judge(const Geometry& geometry, const Evidence& evidence, Result& result);

}  // namespace convwatch::agent
