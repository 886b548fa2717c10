#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "agent/worker/ops/operands.h"
#include "agent/worker/verify/check.h"

namespace convwatch::agent {

bool is_clean(std::span<const OutputCheck> outputs);

// All that is known about what one solver wrote.
struct Inspection {
  std::vector<OutputCheck> outputs;
  bool had_inputs = true;        // the device held the seed's values before the launch
  std::int64_t guard_bytes = 0;  // overwritten around the operands and the workspace
  bool overwrote_input = false;
  bool passed_first = false;  // `outputs` are those of the last timed launch
  // From further launches, after wrong elements.
  std::optional<std::vector<OutputCheck>> with_zeroed_workspace;
  bool passed_later = false;  // under the very conditions in which it had failed
};

// Sets the result's error and check. If an output is wrong, also its status, diagnosis and detail.
// A result stays ok only if every checked operand was seen as fully as its check meant to; otherwise it is an
// error, and loses its times.
void judge(const Operands& operands, const Inspection& inspection, Result& result);

}  // namespace convwatch::agent
