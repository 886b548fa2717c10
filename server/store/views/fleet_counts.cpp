#include "server/store/views/fleet_counts.h"

namespace convwatch::server {
namespace {

// `select` reads from `shown`, and gives the labels' values and then the figure.
std::vector<FleetCount> count(db::Connection& db, std::initializer_list<const char*> labels,
                              const char* select) {
  const std::string shown = R"(
      WITH shown AS (
        SELECT t.id, t.name, newest.received FROM targets t, LATERAL (
          SELECT build_date, received FROM runs WHERE target = t.id ORDER BY build_date DESC, id DESC LIMIT 1) newest
        WHERE t.name IS NOT NULL
        ORDER BY newest.build_date DESC, t.id LIMIT 1000))";
  std::vector<FleetCount> counts;
  for (const db::Row& row : db.query(shown + select)) {
    FleetCount& entry = counts.emplace_back();
    int column = 0;
    for (const char* label : labels) entry.labels[label] = row.get<std::string>(column++);
    entry.value = row.get<double>(column);
  }
  return counts;
}

}  // namespace

std::vector<FleetCount> count_open_regressions(db::Connection& db) {
  return count(db, {"target", "kind", "confidence"}, R"(
      SELECT t.name, f.kind, CASE WHEN f.confirmed_at IS NULL THEN 'suspected' ELSE 'confirmed' END, count(*)::float8
      FROM shown t JOIN incidents i ON i.target = t.id JOIN findings f ON f.incident = i.id
      WHERE i.state IN ('open', 'acknowledged') AND f.state IN ('open', 'acknowledged')
      GROUP BY 1, 2, 3)");
}

std::vector<FleetCount> count_open_incidents(db::Connection& db) {
  return count(db, {"target", "state", "confidence"}, R"(
      SELECT t.name, s.state, c.confidence, count(i.id)::float8
      FROM shown t
      CROSS JOIN (VALUES ('open'), ('acknowledged')) s (state)
      CROSS JOIN (VALUES ('suspected'), ('confirmed')) c (confidence)
      LEFT JOIN incidents i ON i.target = t.id AND i.state = s.state AND i.confidence = c.confidence
      GROUP BY 1, 2, 3)");
}

std::vector<FleetCount> count_late_nightlies(db::Connection& db) {
  return count(db, {"target"}, R"(
      SELECT t.name, count(i.id)::float8
      FROM shown t LEFT JOIN incidents i
        ON i.target = t.id AND i.state IN ('open', 'acknowledged') AND i.cause = 'late'
      GROUP BY 1)");
}

std::vector<FleetCount> last_run_times(db::Connection& db) {
  return count(db, {"target"}, "SELECT name, floor(extract(epoch FROM received))::float8 FROM shown");
}

}  // namespace convwatch::server
