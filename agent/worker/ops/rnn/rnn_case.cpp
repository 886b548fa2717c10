#include "agent/worker/ops/rnn/rnn_case.h"

#include <optional>

#include "agent/worker/ops/rnn/reference.h"
#include "agent/worker/ops/rnn/tensors.h"
#include "agent/worker/ops/rnn/tolerance.h"

namespace convwatch::agent {
namespace rnn {
namespace {

// Every element depends on the steps before it, so there is no sampled check.
class RnnCase final : public Case {
 public:
  RnnCase(RnnProblem problem, Device& device, std::shared_ptr<Machine> machine)
      : problem_(std::move(problem)), device_(device), machine_(std::move(machine)) {}

  Operands operands() const override { return rnn_operands(problem_); }

  Fill fill(const Operand& operand, const Draw& draw) const override {
    return fill_of(problem_, operand.name, draw.seed);
  }

  std::vector<OutputCheck> check(const Operands& operands, const CheckOptions& options) const override {
    const Reference& reference = reference_for(options.draw.seed);
    std::vector<OutputCheck> checks;
    for (const Operand& operand : operands) {
      if (!operand.is_checked()) continue;
      Fill start = fill(operand, options.draw);
      if (operand.role != Role::added_to || !options.added) start.scale = 0;
      checks.push_back(
          {.name = operand.name,
           .tally = compare({operand.elements, operand.data, reference.outputs.at(operand.name),
                             kDeviations * widening(problem_), start, gradient_summing(problem_)})});
    }
    return checks;
  }

 private:
  // It comes from the seed and not from the operands, so it holds whatever a solver does to those.
  const Reference& reference_for(std::uint64_t seed) const {
    if (reference_ && seed_ == seed) return *reference_;
    reference_.reset();
    seed_ = seed;
    const auto draw = [&](const std::string& operand, const Matrix& to, std::int64_t elements) {
      machine_->run(Drawing{elements, to, fill_of(problem_, operand, seed)});
    };
    return reference_.emplace(compute_reference(problem_, draw, device_, *machine_));
  }

  // Where single elements are in much doubt, as behind a ReLU in bf16, a fault still shows in their bulk.
  Tally compare(Comparison comparison) const {
    const Tally tally = machine_->compare(comparison);
    if (!is_clean(tally) || relative_l2(tally) <= kGrossError) return tally;
    comparison.deviations = kCloseDeviations * widening(problem_);
    const Tally close = machine_->compare(comparison);
    return close.bad >= std::max<std::int64_t>(close.compared / 4, 8) ? close : tally;
  }

  RnnProblem problem_;
  Device& device_;
  std::shared_ptr<Machine> machine_;
  mutable std::optional<Reference> reference_;
  mutable std::uint64_t seed_ = 0;
};

}  // namespace
}  // namespace rnn

std::unique_ptr<Case> make_rnn_case(std::string_view key, Device& device,
                                    std::shared_ptr<rnn::Machine> machine) {
  return std::make_unique<rnn::RnnCase>(parse_rnn_key(key), device, std::move(machine));
}

}  // namespace convwatch::agent
