#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "agent/wire/job.h"
#include "agent/worker/ops/operands.h"
#include "agent/worker/verify/check.h"

namespace convwatch::agent {

// Which of all possible inputs a case runs on.
struct Draw {
  Inputs inputs = Inputs::uniform;
  std::uint64_t seed = 1;

  bool operator==(const Draw&) const = default;
};

struct CheckOptions {
  Draw draw;
  Arithmetic arithmetic = Arithmetic::direct;
  std::chrono::duration<double> budget{};  // a full check that would take longer gives way to a sampled one
  bool added = true;                       // the added-to operands hold their first values too
};

// A problem as the worker sees it, whatever its operation and library. Only check() uses the device, and
// may keep its reference there for the next solver, so cases can be made ahead of their turn.
class Case {
 public:
  virtual ~Case() = default;

  virtual Operands operands() const = 0;

  // The values of an input, or those that an added-to operand starts from.
  virtual Fill fill(const Operand& operand, const Draw& draw) const = 0;

  // Compares each output and added-to operand with an fp64 reference. Throws Failure.
  virtual std::vector<OutputCheck> check(const Operands& operands, const CheckOptions& options) const = 0;
};

}  // namespace convwatch::agent
