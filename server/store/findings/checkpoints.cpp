#include "server/store/findings/checkpoints.h"

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

// A build's date moves within its night as runs arrive or are excluded, and its checkpoints keep the old one.
Timestamp safely_before(Timestamp date) {
  return date - kNight;
}

}  // namespace

std::vector<Checkpoint> checkpoints_before(db::Connection& db, std::span<const Id> series, Timestamp date) {
  std::vector<Checkpoint> checkpoints;
  for (const db::Row& row : db.query(R"(
      SELECT c.series, c.build, c.layer, c.suites, c.state FROM unnest($1) u (series)
      CROSS JOIN LATERAL (SELECT * FROM checkpoints WHERE series = u.series AND through < $2
                          ORDER BY through DESC LIMIT 1) c)",
                                     series, safely_before(date))) {
    Checkpoint& checkpoint = checkpoints.emplace_back();
    Columns(row).into(checkpoint.series, checkpoint.build, checkpoint.layer, checkpoint.suites,
                      checkpoint.state);
  }
  return checkpoints;
}

void drop_checkpoints_from(db::Connection& db, std::span<const Id> series, Timestamp date) {
  db.query("DELETE FROM checkpoints WHERE series = ANY($1) AND through >= $2", series, safely_before(date));
}

void save_checkpoints(db::Connection& db, std::span<const Checkpoint> checkpoints, const Timeline& timeline) {
  if (checkpoints.empty()) return;
  db::Copy copy(db, "checkpoints (through, series, build, layer, suites, state)");
  for (const Checkpoint& each : checkpoints) {
    copy.row(timeline.build(each.build).date, each.series, each.build, each.layer, each.suites,
             db::Bytes{each.state});
  }
  copy.finish();
}

}  // namespace convwatch::server
