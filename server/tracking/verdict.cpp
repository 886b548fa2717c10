#include "server/tracking/verdict.h"

#include <algorithm>

#include "server/tracking/reconcile.h"

namespace convwatch::server {

void Judgement::consider(const std::optional<Finding>& before, FindingRecord now, BuildId build) {
  const Finding& after = now.finding;
  // A late run also takes over what a later build was credited with.
  const auto reached = [&](std::optional<BuildId> then, std::optional<BuildId> at) {
    return at && (!then || (at == build && then != build));
  };
  const bool raised =
      !before || reached(before->raised_at, after.raised_at) || (before->fixed_at && !after.fixed_at);
  const bool confirmed = after.confirmed_at && (raised || reached(before->confirmed_at, after.confirmed_at));
  if (!raised && !confirmed && !reached(before->fixed_at, after.fixed_at)) return;

  if (is_regression(after.kind) && !dismisses(now.state)) {
    if (confirmed) verdict = Verdict::fail;
    if (raised && !after.fixed_at) verdict = std::max(verdict, Verdict::suspect);
  }
  findings.push_back(std::move(now));
}

void Judgement::consider_withdrawn(FindingRecord record) {
  if (!is_regression(record.finding.kind) || record.finding.fixed_at) return;
  record.state = FindingState::fixed;
  findings.push_back(std::move(record));
}

}  // namespace convwatch::server
