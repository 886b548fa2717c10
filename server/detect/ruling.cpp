#include "server/detect/ruling.h"

#include <cmath>

namespace convwatch::server {
namespace {

constexpr double kClearlySlower = 1.2;  // beyond what another card explains
constexpr double kClearlyLessAccurate = 4;

bool is_slower(const Snapshot& seen, const Snapshot& now) {
  return seen.time_ms && now.time_ms && *now.time_ms > kClearlySlower * *seen.time_ms;
}

bool is_less_accurate(const Snapshot& seen, const Snapshot& now) {
  if (!now.error) return false;
  if (!seen.error || seen.error->metric != now.error->metric) return true;
  return std::isfinite(seen.error->value) && now.error->value > kClearlyLessAccurate * seen.error->value;
}

bool covers(FindingState state, const Ruling::Seen& seen, const Finding& finding) {
  // Whoever called a suspicion a false alarm has not seen the runs that prove it.
  if (state == FindingState::false_alarm && !seen.confirmed && finding.confirmed_at) return false;
  return !is_worse(finding.kind, seen.reading, view_of(finding).reading);
}

}  // namespace

Ruling::Seen view_of(const Finding& finding) {
  return {finding.present(), finding.confirmed_at.has_value()};
}

bool is_worse(FindingKind kind, const Snapshot& seen, const Snapshot& now) {
  const bool other_solver =
      !seen.solver.id.empty() && !now.solver.id.empty() && seen.solver.id != now.solver.id;
  switch (kind) {
    case FindingKind::wrong_result:
    case FindingKind::wrong_candidate:
      return other_solver || is_less_accurate(seen, now);
    case FindingKind::accuracy_loss:
      return is_less_accurate(seen, now);
    case FindingKind::failure:
      return other_solver || seen.status != now.status;
    default:
      return is_slower(seen, now);
  }
}

void review_ruling(FindingRow& row, const Timeline& timeline) {
  if (!row.ruling) return;
  if (!row.ruling->seen) row.ruling->seen = view_of(row.finding);
  const BuildId changed_at = row.finding.changed_at;
  const bool same_evidence =
      row.triage || !row.lapsed_at || timeline.rank(changed_at) <= timeline.rank(*row.lapsed_at);
  if (covers(row.ruling->state, *row.ruling->seen, row.finding)) {
    // A fault that comes and goes must not fall back under its ruling between two bad nights.
    if (row.triage || !same_evidence) return;
    row.triage = row.ruling->state;
    row.lapsed_at.reset();
  } else if (!row.finding.fixed_at) {
    row.triage.reset();
    if (same_evidence) row.lapsed_at = changed_at;
  }
}

std::optional<FindingUpdate> speedup_after(const FindingRow& ruled, const FindingUpdate& update) {
  const Finding& slowdown = update.finding;
  if (!dismisses(ruled.triage) || !update.recovered || !slowdown.confirmed_at) return std::nullopt;
  const BuildId build = *slowdown.fixed_at;
  Finding speedup{.kind = FindingKind::speedup,
                  .first_bad = build,
                  .raised_at = build,
                  .confirmed_at = build,
                  .before = view_of(slowdown).reading,
                  .after = *update.recovered,
                  .changed_at = build};
  speedup.ratio = speedup.after.time_ms.value_or(1) / speedup.before.time_ms.value_or(1);
  return FindingUpdate{update.series, update.layer, std::move(speedup), true};
}

}  // namespace convwatch::server
