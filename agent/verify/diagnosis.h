#pragma once

#include <cstdint>
#include <string>

#include "agent/verify/check.h"

namespace convwatch::agent {

// What more launches showed about a solver whose output was wrong.
enum class Recurrence {
  always,
  with_poisoned_workspace,  // it passes when the workspace is zeroed
  sometimes                 // it passed under the very conditions in which it had failed
};

// All that is known about one solver's output.
struct Evidence {
  CheckMethod method = CheckMethod::full;
  Tally tally{};
  std::int64_t guard_bytes = 0;  // overwritten around the tensors and the workspace
  bool overwrote_input = false;
  Recurrence recurrence = Recurrence::always;

  bool elements_pass() const { return tally.bad == 0 && tally.non_finite == 0; }
  bool passes() const { return elements_pass() && guard_bytes == 0 && !overwrote_input; }
};

// Sets the result's error and check. If the output is wrong, also its status, diagnosis and detail.
void judge(const Geometry& geometry, const Evidence& evidence, Result& result);

}  // namespace convwatch::agent
