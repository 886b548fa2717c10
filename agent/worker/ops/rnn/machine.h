#pragma once

#include "agent/worker/ops/rnn/steps.h"

namespace convwatch::agent::rnn {

// Does the reference's pieces of work on one device, in the order of the calls. Calls throw Failure.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual void run(const Drawing& drawing) = 0;
  virtual void run(const Product& product) = 0;
  virtual void run(const ForwardStep& step) = 0;
  virtual void run(const BackwardStep& step) = 0;
  // Waits for the work.
  virtual Tally compare(const Comparison& comparison) = 0;
};

}  // namespace convwatch::agent::rnn
