#pragma once

#include "agent/worker/ops/operands.h"

namespace convwatch::agent {

// A convolution's operands, in the problem's type and layout. Gradients take the place of their tensor, so
// the output is y for fwd, x for dgrad and w for wgrad.
struct ConvTensors {
  void* x = nullptr;
  void* w = nullptr;
  void* y = nullptr;
};

inline ConvTensors conv_tensors(const Operands& operands) {
  return {operand_named(operands, "x").data, operand_named(operands, "w").data,
          operand_named(operands, "y").data};
}

}  // namespace convwatch::agent
