#include "server/detect/state/step.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace convwatch::server {

void Step::report(Finding& finding) {
  finding.changed_at = build;
  if (finding.ratio && !std::isfinite(*finding.ratio)) finding.ratio.reset();
  const auto same = std::ranges::find_if(changed, [&](const Finding& other) {
    return other.kind == finding.kind && other.first_bad == finding.first_bad;
  });
  (same == changed.end() ? changed.emplace_back() : *same) = finding;
}

void Step::confirm(Finding& finding) {
  finding.confirmed_at = build;
  report(finding);
}

void Step::fix(Finding& finding) {
  finding.fixed_at = build;
  report(finding);
}

void Step::follow(Finding& finding, Snapshot now) {
  finding.now = std::move(now);
  finding.now_since = build;
  report(finding);
}

bool Step::reported(FindingKind kind) const {
  return std::ranges::count(changed, kind, &Finding::kind) > 0;
}

Snapshot snapshot_of(const Observation& run) {
  return {run.status, run.time_ms > 0 ? std::optional(run.time_ms) : std::nullopt, run.solver, run.error};
}

}  // namespace convwatch::server
