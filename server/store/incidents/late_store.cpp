#include "server/store/incidents/late_store.h"

#include "server/store/columns.h"
#include "server/store/sql_builder.h"
#include "server/store/targets/histories.h"

namespace convwatch::server {
namespace {

// By date, so that a long backfill does not push the nightlies out.
constexpr std::string_view kArrivals = R"(
  SELECT s.id, s.target, s.name, line.branch, holds_on(line.branch, s.retired, s.retired_on),
         (SELECT tracked_branches FROM targets WHERE id = s.target), coalesce(r.dates, '{}'), coalesce(r.received, '{}'),
         coalesce(r.builds, '{}'), coalesce(r.labels, '{}'), coalesce(r.shard, '{}'), coalesce(r.shards, '{}'),
         i.id, i.opened_at, i.summary, i.state, i.seen_silence
  FROM suites s
  CROSS JOIN LATERAL (SELECT 'main' UNION ALL SELECT branch FROM histories WHERE target = s.target) line (branch)
  CROSS JOIN LATERAL (
    SELECT array_agg(build_date) AS dates, array_agg(received) AS received, array_agg(build) AS builds,
           array_agg(build_label) AS labels, array_agg(coalesce(shard, 0)) AS shard, array_agg(coalesce(shards, 0)) AS shards
    FROM (SELECT * FROM runs WHERE suite = s.id AND branch = line.branch
            AND build IS NOT NULL AND (NOT partial OR shards IS NOT NULL) AND NOT retest
          ORDER BY build_date DESC, id DESC
          LIMIT greatest(150, 30 * (SELECT shards FROM runs WHERE suite = s.id AND branch = line.branch
                                      AND build IS NOT NULL AND (NOT partial OR shards IS NOT NULL)
                                    ORDER BY build_date DESC, id DESC LIMIT 1))) newest) r
  LEFT JOIN LATERAL (SELECT * FROM incidents WHERE suite = s.id AND cause = 'late' AND branch = line.branch
                     ORDER BY id + 0 DESC LIMIT 1) i ON true)";

std::vector<RunArrival> read_runs(Columns& columns) {
  std::vector<Timestamp> dates;
  std::vector<Timestamp> received;
  std::vector<Id> builds;
  std::vector<std::string> labels;
  std::vector<std::int32_t> indexes;
  std::vector<std::int32_t> counts;
  columns.into(dates, received, builds, labels, indexes, counts);
  std::vector<RunArrival> runs;
  runs.reserve(dates.size());
  for (std::size_t i = 0; i < dates.size(); ++i)
    runs.push_back(
        {{dates[i], received[i]}, builds[i], std::move(labels[i]), Shard::of(indexes[i], counts[i])});
  return runs;
}

}  // namespace

std::vector<SuiteArrivals> read_arrivals(db::Connection& db, std::optional<Id> only_target) {
  std::vector<SuiteArrivals> suites;
  for (const db::Row& row : SqlBuilder(kArrivals).add_if("WHERE s.target = ?", only_target).run(db)) {
    SuiteArrivals& suite = suites.emplace_back();
    Columns columns(row);
    std::vector<std::string> globs;
    columns.into(suite.id, suite.target, suite.name, suite.branch, suite.retired, globs);
    suite.retired = suite.retired || !is_tracked(globs, suite.branch);
    suite.runs = read_runs(columns);
    const auto incident = columns.next<std::optional<std::int64_t>>();
    if (!incident) continue;
    LateIncident& late = suite.latest.emplace();
    late.id = *incident;
    columns.into(late.due, late.summary);
    late.state = columns.named<FindingState>();
    if (const auto seconds = columns.next<std::optional<std::int64_t>>()) late.seen_silence.emplace(*seconds);
  }
  return suites;
}

bool is_part_of_late_suite(db::Connection& db, Id run) {
  return db
      .query(R"(
      SELECT EXISTS (SELECT FROM incidents WHERE suite = r.suite AND cause = 'late' AND branch = r.branch
                       AND state IN ('open', 'acknowledged') OFFSET 0) AND cardinality(parts_of(r)) < r.shards
      FROM runs r WHERE id = $1)",
             run)
      .value<bool>();
}

std::int64_t insert_late_incident(db::Connection& db, const SuiteArrivals& suite, Timestamp due,
                                  std::string_view summary) {
  return db
      .query(R"(
      WITH late AS (
        INSERT INTO incidents (target, suite, cause, state, confidence, summary, opened_at, branch)
        VALUES ($1, $2, 'late', 'open', 'confirmed', $3, $4, $5) RETURNING id)
      INSERT INTO incident_suites (incident, suite, cost_ms, told_ms) SELECT id, $2, 0, 0 FROM late RETURNING incident)",
             suite.target, suite.id, summary, due, suite.branch)
      .value<std::int64_t>();
}

void close_late_incident(db::Connection& db, std::int64_t incident) {
  db.query("UPDATE incidents SET state = 'fixed' WHERE id = $1", incident);
}

void rule_on_late_incident(db::Connection& db, std::int64_t incident, FindingState state) {
  db.query(R"(
      UPDATE incidents i SET state = $2, triage = nullif($2, 'open'), seen_silence = extract(epoch FROM now() - (
        SELECT received FROM runs WHERE suite = i.suite AND branch = i.branch AND build IS NOT NULL
          AND received < i.opened_at AND is_whole(runs) ORDER BY build_date DESC, id DESC LIMIT 1))
      WHERE id = $1 AND state <> 'fixed')",
           incident, name_of(state));
}

}  // namespace convwatch::server
