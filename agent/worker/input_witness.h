#pragma once

#include <cstddef>
#include <vector>

#include "agent/worker/device/device.h"
#include "agent/worker/ops/operands.h"

namespace convwatch::agent {

// Knows what the start, the middle and the end of an input should hold. The reference reads the same memory
// as the solver, so the two would agree on an input that was cleared, or never filled.
class InputWitness {
 public:
  InputWitness(const Operand& input, const Fill& fill);

  bool intact(Device& device) const;

 private:
  struct Window {
    const std::byte* data;  // device memory
    std::vector<std::byte> expected;
  };

  std::vector<Window> windows_;
};

}  // namespace convwatch::agent
