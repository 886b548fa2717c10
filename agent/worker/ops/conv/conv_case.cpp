#include "agent/worker/ops/conv/conv_case.h"

#include "agent/worker/ops/conv/boundary.h"
#include "agent/worker/ops/conv/sampling.h"
#include "agent/worker/ops/conv/tolerance.h"

namespace convwatch::agent {
namespace {

class ConvCase final : public Case {
 public:
  ConvCase(const ConvProblem& problem, std::shared_ptr<ConvReference> reference)
      : g_(geometry_of(problem)),
        x_name_(problem.transposed ? "y" : "x"),
        y_name_(problem.transposed ? "x" : "y"),
        reference_(std::move(reference)) {}

  Operands operands() const override {
    const auto operand = [&](const char* name, const Shape& shape) {
      return Operand{name, &shape == &g_.output() ? Role::output : Role::input, g_.format, shape.elements()};
    };
    return {operand(x_name_, g_.x), operand("w", g_.w), operand(y_name_, g_.y)};
  }

  Fill fill(const Operand& operand, const Draw& draw) const override {
    const InputPlan plan = plan_inputs(g_, draw.inputs, draw.seed);
    if (operand.name == "w") return plan.w;
    return operand.name == x_name_ ? plan.x : plan.y;
  }

  std::vector<OutputCheck> check(const Operands& operands, const CheckOptions& options) const override {
    CheckRequest request = request_for(options);
    const ConvTensors tensors{operand_named(operands, x_name_).data, operand_named(operands, "w").data,
                              operand_named(operands, y_name_).data};
    OutputCheck output{
        .name = std::ranges::find(operands, Role::output, &Operand::role)->name,
        .method = request.method,
        .samples = std::ssize(request.samples),
        .tally = reference_->check(g_, tensors, request),
        .healthy_error = healthy_error(g_, plan_inputs(g_, options.draw.inputs, options.draw.seed))};
    if (options.arithmetic == Arithmetic::winograd_13x13 && !is_clean(output.tally)) {
      const TileRounding rounding = tile_rounding(g_, request.tolerance);
      request.tolerance.absolute += static_cast<float>(rounding.element);
      if (relative_l2(output.tally) <= rounding.relative_l2)
        output.tally = reference_->check(g_, tensors, request);
    }
    if (!is_clean(output.tally)) {
      output.boundary = boundary_at(g_, output.tally.first_bad());
      output.limit_passed = largest_limit_passed(g_);
    }
    return {output};
  }

 private:
  CheckRequest request_for(const CheckOptions& options) const {
    const auto [inputs, seed] = options.draw;
    CheckRequest request{.tolerance = tolerance_for(g_, plan_inputs(g_, inputs, seed), options.arithmetic)};
    const double budget = options.budget.count();
    if (const double full = reference_->full_check_seconds(g_); full > budget) {
      request.samples = choose_samples(g_, affordable_samples(g_, full, budget), seed);
      request.method = CheckMethod::sampled;
    }
    return request;
  }

  Geometry g_;
  // The operands that the geometry calls x and y.
  const char* x_name_;
  const char* y_name_;
  std::shared_ptr<ConvReference> reference_;
};

}  // namespace

std::unique_ptr<Case> make_conv_case(std::string_view key, std::shared_ptr<ConvReference> reference) {
  return std::make_unique<ConvCase>(parse_conv_key(key), std::move(reference));
}

}  // namespace convwatch::agent
