#include "server/detect/series_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace convwatch::server {

Finding Step::begin(FindingKind kind, const SeriesState& state, Snapshot after) const {
  return {.kind = kind,
          .first_bad = build,
          .last_good = state.last_good,
          .raised_at = build,
          .before = state.good,
          .after = std::move(after)};
}

void Step::report(const Finding& finding) {
  const auto same = std::ranges::find_if(changed, [&](const Finding& other) {
    return other.kind == finding.kind && other.first_bad == finding.first_bad;
  });
  Finding& entry = same == changed.end() ? changed.emplace_back() : *same;
  entry = finding;
  if (entry.ratio && !std::isfinite(*entry.ratio)) entry.ratio.reset();
}

void Step::confirm(Finding& finding) {
  finding.confirmed_at = build;
  report(finding);
}

void Step::fix(Finding& finding) {
  finding.fixed_at = build;
  report(finding);
}

bool Step::reported(FindingKind kind) const {
  return std::ranges::any_of(changed, [&](const Finding& finding) { return finding.kind == kind; });
}

bool Step::dismissed(const Finding& finding) const {
  return finding.confirmed_at && std::ranges::any_of(decisions, [&](const Decision& decision) {
           return decision.kind == finding.kind && decision.first_bad == finding.first_bad &&
                  (decision.state == FindingState::accepted || decision.state == FindingState::false_alarm);
         });
}

Snapshot snapshot_of(const Observation& run) {
  return {run.status, run.time_ms > 0 ? std::optional(run.time_ms) : std::nullopt, run.solver, run.error};
}

}  // namespace convwatch::server
