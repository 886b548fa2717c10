#include "server/store/findings/checkpoints.h"

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

// A build's date moves within its night as runs arrive or are excluded, and its checkpoints keep the old one.
Timestamp safely_before(Timestamp date) {
  return date - kNight;
}

}  // namespace

std::vector<Checkpoint> checkpoints_before(db::Connection& db, std::span<const Id> series,
                                           const Timeline& timeline, Timestamp date) {
  std::vector<Id> inherited;
  for (const BuildRuns& build : timeline.builds()) {
    if (!build.runs.empty() && !timeline.is_own(build)) inherited.push_back(build.id);
  }
  std::vector<Checkpoint> checkpoints;
  // An inherited one may be out of date while its own branch owes the series.
  for (const db::Row& row : db.query(R"(
      SELECT c.series, c.build, c.layer, c.suites, c.state FROM unnest($1) u (series)
      CROSS JOIN LATERAL (
        SELECT * FROM checkpoints WHERE series = u.series AND through < $2
          AND CASE WHEN build = ANY($4) THEN NOT EXISTS (
                SELECT FROM pending_series WHERE series = u.series AND branch <> $3)
              ELSE (SELECT branch FROM builds WHERE id = build) = $3 END
        ORDER BY through DESC LIMIT 1) c)",
                                     series, safely_before(date), timeline.branch(), inherited)) {
    Checkpoint& checkpoint = checkpoints.emplace_back();
    Columns(row).into(checkpoint.series, checkpoint.build, checkpoint.layer, checkpoint.suites,
                      checkpoint.state);
  }
  return checkpoints;
}

void drop_checkpoints_from(db::Connection& db, std::span<const Id> series, std::string_view branch,
                           Timestamp date) {
  db.query(R"(DELETE FROM checkpoints WHERE series = ANY($1) AND through >= $2
                AND (SELECT branch FROM builds WHERE id = build) = $3)",
           series, safely_before(date), branch);
}

void save_checkpoints(db::Connection& db, std::span<const Checkpoint> checkpoints, const Timeline& timeline) {
  if (checkpoints.empty()) return;
  db::Copy copy(db, "checkpoints (through, series, build, layer, suites, state)");
  for (const Checkpoint& each : checkpoints) {
    if (timeline.is_inherited(each.build)) continue;
    copy.row(timeline.build(each.build).date, each.series, each.build, each.layer, each.suites,
             db::Bytes{each.state});
  }
  copy.finish();
}

}  // namespace convwatch::server
