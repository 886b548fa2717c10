#pragma once

#include "agent/wire/job.h"
#include "agent/worker/library/miopen/api.h"
#include "agent/worker/ops/conv/tensors.h"
#include "protocol/ops/conv/problem.h"

namespace convwatch::agent::miopen {

// The two inputs and the output of a direction, in the order in which immediate mode takes them.
template <class T>
struct CallOrder {
  T first;
  T second;
  T output;
};

template <class T>
CallOrder<T> in_call_order(Direction direction, T x, T w, T y) {
  if (direction == Direction::fwd) return {w, x, y};
  if (direction == Direction::dgrad) return {y, w, x};
  return {y, x, w};
}

// One problem, as MIOpen is told about it.
struct Descriptors {
  // Throws Failure(unsupported) for a problem that this release's API cannot express.
  Descriptors(const Api& api, const ConvProblem& problem);

  CallOrder<TensorDescriptor*> operands() const {
    return in_call_order(direction, x.get(), w.get(), y.get());
  }
  CallOrder<void*> operands(const ConvTensors& data) const {
    return in_call_order(direction, data.x, data.w, data.y);
  }

  Direction direction;
  Owned<TensorDescriptor> x;
  Owned<TensorDescriptor> w;
  Owned<TensorDescriptor> y;
  Owned<ConvolutionDescriptor> convolution;
};

}  // namespace convwatch::agent::miopen
