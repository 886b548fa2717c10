#include "server/explain/control_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "server/explain/phrases.h"

namespace convwatch::server {
namespace {

// It is clear, and shows little of the rise, yet it has not cleared the finding.
bool seems_too_old(const Finding& finding, const PairedRatio& paired) {
  const double halfway = std::sqrt(finding.ratio.value_or(1));
  return (finding.confirmed_at || !finding.fixed_at) && paired.low <= 1 && paired.high < halfway;
}

ControlOutcome outcome_of(const Finding& finding, const Control& control) {
  const PairedRatio& paired = control.layer;
  if (finding.confirmed_at) return paired.low > 1 ? ControlOutcome::library : ControlOutcome::inconclusive;
  const double rise = finding.ratio.value_or(1);
  const double halfway = std::sqrt(rise);
  if (!finding.fixed_at || paired.high >= rise || paired.low >= halfway) return ControlOutcome::inconclusive;
  const bool as_slow = finding.before.time_ms && control.base_ms > *finding.before.time_ms * halfway;
  return as_slow ? ControlOutcome::machine : ControlOutcome::noise;
}

// The history's figure stands in the same sentence, and most of it may be the machine's.
std::string reservation(const Finding& finding, const PairedRatio& paired) {
  if (finding.kind != FindingKind::slowdown || paired.high >= std::sqrt(finding.ratio.value_or(1))) return "";
  return fmt::format(", although in turns the loss is only {}", phrase::factor(paired.ratio));
}

std::string clause_of(ControlOutcome outcome, const Finding& finding, const PairedRatio& paired,
                      const std::string& some) {
  switch (outcome) {
    case ControlOutcome::library:
      return fmt::format("; the old build is faster tonight{}, so it is the library{}", some,
                         reservation(finding, paired));
    case ControlOutcome::machine:
      return fmt::format("; the old build is as slow tonight{}, so it is the machine", some);
    case ControlOutcome::noise:
      return fmt::format("; the old build is no faster tonight{}, so it is not the library", some);
    case ControlOutcome::inconclusive:
      break;
  }
  return seems_too_old(finding, paired)
             ? "; the old build is no faster, but may date from before a speedup, so give a newer control"
             : "; measuring it against the old build was inconclusive";
}

}  // namespace

std::optional<ControlSummary> summarize_controls(std::span<const AffectedLayer> layers) {
  std::map<ControlOutcome, std::vector<const AffectedLayer*>> by_outcome;
  for (const AffectedLayer& layer : layers) {
    if (layer.control) by_outcome[outcome_of(layer.finding, *layer.control)].push_back(&layer);
  }
  if (by_outcome.empty()) return std::nullopt;
  // One proof is enough to blame the library.
  const auto& [outcome, alike] = *std::ranges::max_element(by_outcome, {}, [](const auto& entry) {
    return std::pair(entry.first == ControlOutcome::library, entry.second.size());
  });
  const AffectedLayer& first = *alike.front();
  const Control& control = first.control.value();
  return ControlSummary{
      .outcome = outcome,
      .layers = alike.size(),
      .problem = first.problem,
      .control = control,
      .clause = clause_of(outcome, first.finding, control.layer,
                          alike.size() < layers.size() ? fmt::format(" on {} of them", alike.size()) : ""),
      .note = fmt::format("In turns with the last good build on one card, {} took {:.3f} times as long "
                          "(between {:.3f} and {:.3f}).",
                          phrase::layer(first.layer, first.problem), control.layer.ratio, control.layer.low,
                          control.layer.high)};
}

}  // namespace convwatch::server
