#pragma once

#include <functional>
#include <map>
#include <string>

#include "agent/worker/device/device.h"
#include "agent/worker/ops/rnn/machine.h"
#include "protocol/ops/rnn/problem.h"

namespace convwatch::agent::rnn {

// Puts the values of the named input into a packed matrix.
using Supply = std::function<void(const std::string& operand, const Matrix& to, std::int64_t elements)>;

// What a solver has to write, in fp64 on the device.
struct Reference {
  Buffer memory;
  std::map<std::string, Matrix> outputs;  // packed, by the name of each checked operand
};

// Runs the problem's pass and those before it. Throws Failure.
Reference compute_reference(const RnnProblem& problem, const Supply& supply, Device& device,
                            Machine& machine);

// Product::summing of the parameters' gradients.
double gradient_summing(const RnnProblem& problem);

}  // namespace convwatch::agent::rnn
