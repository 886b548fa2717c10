#include "agent/pairing/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "protocol/counted.h"
#include "protocol/fault.h"

namespace convwatch::agent::pairing {
namespace {

bool has(const std::optional<Result>& result, Status status) {
  return result && result->status == status;
}

// "a model and 3 layers", of the estimates that `counts` picks; empty for none.
std::string count_estimates(const Answer& answer, const std::function<bool(const Estimate&)>& counts) {
  const auto picks = [&](const std::optional<Estimate>& estimate) { return estimate && counts(*estimate); };
  const auto layers = std::ranges::count_if(answer.layers, picks, &PairedLayer::estimate);
  const bool step = std::ranges::any_of(answer.models, picks);
  if (layers == 0) return step ? "the step time" : "";
  return (step && answer.layers.size() > 1 ? "the step time and " : "") + counted(layers, "layer");
}

}  // namespace

Standing standing_of(const PairedLayer& layer) {
  const auto is_broken = [](const std::optional<Result>& result) {
    return result && is_fault(result->status);
  };
  if (is_broken(layer.base) || is_broken(layer.head)) return Standing::broken;
  if (has(layer.base, Status::ok) && has(layer.head, Status::unsupported)) return Standing::broken;
  if (has(layer.base, Status::unsupported)) return Standing::skipped;
  return layer.estimate ? Standing::compared : Standing::unmeasured;
}

Outcome outcome_of(const Model& model, const std::optional<Estimate>& estimate, const Answer& answer) {
  if (!estimate) return Outcome::inconclusive;
  const bool whole = std::ranges::all_of(model.uses, [&](const Model::Use& use) {
    return standing_of(answer.layers.at(use.layer)) <= Standing::skipped;
  });
  return whole || estimate->outcome == Outcome::slower ? estimate->outcome : Outcome::inconclusive;
}

Verdict verdict_of(const Answer& answer, std::optional<double> limit) {
  using Kind = Verdict::Kind;
  const auto count = [&](Standing standing) {
    return std::ranges::count(answer.layers, standing, standing_of);
  };
  if (const auto broken = count(Standing::broken); broken > 0)
    return {Kind::fail, "a side is wrong or failed on " + counted(broken, "layer")};
  const auto is_above = [&](const Estimate& found) { return limit && found.settled && found.low > *limit; };
  if (const std::string above = count_estimates(answer, is_above); !above.empty())
    return {Kind::fail, fmt::format("above {}x: {}", limit.value(), above)};
  if (!answer.cut_short.empty()) return {Kind::undecided, "cut short: " + answer.cut_short};
  if (const auto unmeasured = count(Standing::unmeasured); unmeasured > 0)
    return {Kind::undecided, counted(unmeasured, "layer") + " could not be measured"};
  if (count(Standing::compared) == 0) return {Kind::undecided, "no layer runs on both sides"};
  if (limit && !std::ranges::all_of(answer.models, [](const auto& model) { return model.has_value(); }))
    return {Kind::undecided, "a suite has no layer that runs on both sides"};
  const auto may_be_above = [&](const Estimate& found) { return limit && found.high > *limit; };
  if (const std::string open = count_estimates(answer, may_be_above); !open.empty())
    return {Kind::undecided, fmt::format("{} may be above {}x; raise --time-budget", open, limit.value())};
  return {};
}

}  // namespace convwatch::agent::pairing
