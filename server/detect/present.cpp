#include "server/detect/present.h"

#include <algorithm>
#include <cmath>

namespace convwatch::server {
namespace {

constexpr double kMostCost = 1e300;  // keeps sums finite

std::optional<double> measure_of(FindingKind kind, const Snapshot& snapshot) {
  if (kind != FindingKind::accuracy_loss) return snapshot.time_ms;
  return snapshot.error ? std::optional(snapshot.error->value) : std::nullopt;
}

}  // namespace

Finding as_it_stands(Finding finding) {
  if (finding.fixed_at) finding.now.reset();
  if (!finding.now) return finding;
  finding.after = *finding.now;
  if (!finding.ratio) return finding;
  const double ratio = measure_of(finding.kind, finding.after).value_or(NAN) /
                       measure_of(finding.kind, finding.before).value_or(NAN);
  finding.ratio = std::isfinite(ratio) ? std::optional(ratio) : std::nullopt;
  return finding;
}

double cost_ms(const Finding& finding, std::int64_t count) {
  if (finding.kind != FindingKind::slowdown && finding.kind != FindingKind::slow_pick &&
      finding.kind != FindingKind::broad_slowdown)
    return 0;
  const double lost = finding.after.time_ms.value_or(0) - finding.before.time_ms.value_or(0);
  return std::clamp(static_cast<double>(count) * lost, 0.0, kMostCost);
}

}  // namespace convwatch::server
