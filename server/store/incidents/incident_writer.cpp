#include "server/store/incidents/incident_writer.h"

#include <fmt/format.h>

#include "server/store/columns.h"
#include "server/store/findings/regression_kinds.h"
#include "server/store/incidents/finding_tier.h"

namespace convwatch::server {
namespace {

using Ids = std::vector<std::int64_t>;

constexpr std::string_view kClasses = R"(
  SELECT kind, onset, first_bad, last_good, before_solver_code, after_solver_code, incident,
         fixed_at IS NOT NULL AND confirmed_at IS NULL, array_agg(id)
  FROM findings WHERE first_bad = ANY($1) AND branch = $2 AND kind = ANY($3)
  GROUP BY 1, 2, 3, 4, 5, 6, 7, 8 ORDER BY 1, 2, 3, 4, 5, 6, 7, 8)";

// A summary tells of the findings that are open or, failing those, dismissed, fixed or refuted. An open one
// costs the suites that list its layer now, and a fixed one did cost those that ran it then. A missing layer
// is of those that ran it last. A suite's broad slowdown includes what its layers lost.
constexpr std::string_view kCosts = R"(
  INSERT INTO incident_suites (incident, suite, cost_ms, told_ms)
  SELECT incident, suite, CASE WHEN is_over THEN 0 ELSE told_ms END, told_ms FROM (
    SELECT f.incident, held.suite, min(f.tier) >= 2 AS is_over, least(1e300, greatest(0,
      sum(held.count * f.lost) FILTER (WHERE f.told AND f.kind IN ('slowdown', 'slow_pick')),
      sum(f.lost) FILTER (WHERE f.told AND f.kind = 'broad_slowdown')))::float8 AS told_ms
    FROM (
      SELECT *, tier = min(tier) OVER (PARTITION BY incident) AS told FROM (
        SELECT incident, branch, series, layer, kind, first_bad, last_good, fixed_at,
          greatest(0, CASE WHEN fixed_at IS NULL AND now_since IS NOT NULL THEN now_time_ms ELSE after_time_ms END
                      - before_time_ms)::numeric AS lost,
          {} AS tier
        FROM findings WHERE incident = ANY($1)) tiered) f
    CROSS JOIN LATERAL (
      SELECT suite, max(count) AS count FROM (
        SELECT suite, count FROM layers WHERE series = f.series AND holds_on(f.branch, listed, listed_on) AND f.fixed_at IS NULL
        UNION ALL
        SELECT l.suite, l.count FROM builds b
        CROSS JOIN LATERAL (SELECT run, layer FROM results WHERE series = f.series AND build_date >= b.date
                            AND build_date < b.date + $2 * interval '1 hour' OFFSET 0) x
        CROSS JOIN LATERAL (SELECT suite, count FROM layers WHERE id = x.layer OFFSET 0) l
        WHERE b.id = CASE WHEN f.kind = 'missing' THEN f.last_good WHEN f.fixed_at IS NOT NULL THEN f.first_bad END
          AND (SELECT build = b.id AND NOT excluded FROM runs WHERE id = x.run)
        UNION ALL
        SELECT suite, 0 FROM layers WHERE id = f.layer) any_suite
      GROUP BY suite) held
    GROUP BY f.incident, held.suite) costs)";

// Its confidence is that of the findings which stand, so that a suspicion does not pass for what was fixed.
constexpr std::string_view kSettle = R"(
  UPDATE incidents i
  SET withdrawn = m.findings = 0, stale = m.findings > 0,
      suite = coalesce(top.suite, i.suite), cost_ms = coalesce(top.cost_ms, 0),
      confidence = CASE WHEN m.findings = 0 THEN i.confidence WHEN m.confirmed THEN 'confirmed' ELSE 'suspected' END,
      state = (ARRAY['open', 'acknowledged', 'accepted', 'false_alarm', 'fixed'])[coalesce(m.state, 5)]
  FROM (SELECT id, state, confidence FROM incidents WHERE id = ANY($1) AND cause <> 'late') was
  CROSS JOIN LATERAL (
    SELECT count(*) AS findings, count(confirmed_at) AS ever_confirmed,
           coalesce(bool_or(confirmed_at IS NOT NULL) FILTER (WHERE state IN ('open', 'acknowledged')),
                    bool_or(confirmed_at IS NOT NULL)) AS confirmed,
           min(array_position(ARRAY['open', 'acknowledged', 'accepted', 'false_alarm'], state)) AS state
    FROM findings WHERE incident = was.id) m
  LEFT JOIN LATERAL (
    SELECT suite, cost_ms FROM incident_suites c WHERE incident = was.id
    ORDER BY told_ms DESC, (SELECT name FROM suites WHERE id = c.suite) LIMIT 1) top ON true
  WHERE i.id = was.id AND i.id = ANY($1)
  RETURNING was.state, was.confidence, i.state, i.confidence, i.id, i.withdrawn,
    m.findings > 0 AND m.ever_confirmed = 0 AND EXISTS (SELECT FROM notifications WHERE incident = i.id OFFSET 0),
    i.branch <> 'main' AND NOT EXISTS (SELECT FROM findings f JOIN builds b ON b.id IN (f.confirmed_at, f.lapsed_at)
                                       WHERE f.incident = i.id AND b.branch = i.branch), i.summary)";

IncidentStatus read_status(Columns& columns) {
  return {columns.named<FindingState>(), columns.named<Confidence>()};
}

}  // namespace

std::vector<FindingClass> read_finding_classes(db::Connection& db, std::string_view branch,
                                               std::span<const Id> builds) {
  std::vector<FindingClass> classes;
  for (const db::Row& row : db.query(kClasses, builds, branch, regression_kinds())) {
    Columns columns(row);
    FindingClass& each = classes.emplace_back();
    Finding& sample = each.sample;
    sample.kind = columns.named<FindingKind>();
    sample.onset = columns.named<Onset>();
    columns.into(sample.first_bad, sample.last_good, sample.before.solver.id, sample.after.solver.id,
                 each.incident);
    if (columns.next<bool>()) sample.fixed_at = sample.first_bad;  // refuted, whenever that was
    columns.into(each.ids);
  }
  return classes;
}

std::vector<IncidentPlace> read_incident_places(db::Connection& db, std::string_view branch,
                                                std::span<const Id> builds,
                                                std::span<const std::int64_t> named) {
  std::vector<IncidentPlace> places;
  for (const db::Row& row : db.query(R"(
      SELECT id, first_bad, triage IS NOT NULL, cause FROM incidents WHERE first_bad = ANY($1) AND branch = $3
      UNION SELECT id, first_bad, triage IS NOT NULL, cause FROM incidents WHERE id = ANY($2) AND withdrawn)",
                                     builds, named, branch)) {
    Columns columns(row);
    IncidentPlace& place = places.emplace_back();
    columns.into(place.id, place.first_bad, place.ruled);
    place.cause = columns.named<Cause>();
  }
  return places;
}

std::int64_t insert_incident(db::Connection& db, const Line& line, Id first_bad, Cause cause) {
  return db
      .query(R"(INSERT INTO incidents (target, first_bad, cause, state, confidence, branch)
                VALUES ($1, $2, $3, 'open', 'suspected', $4) RETURNING id)",
             line.target, first_bad, name_of(cause), line.branch)
      .value<std::int64_t>();
}

void move_incident(db::Connection& db, std::int64_t incident, Id first_bad, Cause cause) {
  db.query("UPDATE incidents SET first_bad = $2, cause = $3 WHERE id = $1", incident, first_bad,
           name_of(cause));
}

void join_incident(db::Connection& db, std::int64_t incident, std::span<const std::int64_t> findings) {
  db.query("UPDATE findings SET incident = $1 WHERE id = ANY($2)", incident, findings);
}

Ids incidents_at(db::Connection& db, std::string_view branch, std::span<const Id> builds) {
  return db
      .query(
          "SELECT array(SELECT id FROM incidents WHERE first_bad = ANY($1) AND branch = $2 AND NOT "
          "withdrawn)",
          builds, branch)
      .value<Ids>();
}

Ids incidents_open_on(db::Connection& db, std::string_view branch, std::span<const Id> series) {
  if (series.empty()) return {};
  return db
      .query(R"(SELECT array(SELECT DISTINCT incident + 0 FROM findings
                             WHERE series = ANY($1) AND branch = $2 AND fixed_at IS NULL AND incident + 0 IS NOT NULL))",
             series, branch)
      .value<Ids>();
}

std::vector<SettledIncident> settle_incidents(db::Connection& db, std::span<const std::int64_t> incidents) {
  const std::string costs = fmt::format(kCosts, kFindingTier);
  db::Pipeline pipeline(db);
  pipeline.add("DELETE FROM incident_suites WHERE incident = ANY($1)", incidents);
  pipeline.add(costs, incidents, static_cast<std::int32_t>(kNight.count()));
  pipeline.run();
  std::vector<SettledIncident> settled;
  for (const db::Row& row : db.query(kSettle, incidents)) {
    Columns columns(row);
    SettledIncident& incident = settled.emplace_back();
    incident.before = read_status(columns);
    incident.now = read_status(columns);
    columns.into(incident.id, incident.withdrawn, incident.retracted, incident.inherited, incident.summary);
  }
  return settled;
}

Ids stale_incidents(db::Connection& db, Id target, std::int64_t limit) {
  return db
      .query("SELECT array(SELECT id FROM incidents WHERE target = $1 AND stale LIMIT $2)", target, limit)
      .value<Ids>();
}

void save_summary(db::Connection& db, std::int64_t incident, const std::optional<std::string>& summary) {
  db.query("UPDATE incidents SET summary = coalesce($2, summary), stale = false WHERE id = $1", incident,
           summary);
}

}  // namespace convwatch::server
