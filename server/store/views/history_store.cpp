#include "server/store/views/history_store.h"

#include <algorithm>

#include "protocol/fields/origin.h"
#include "protocol/run_json.h"
#include "server/detect/step_series.h"
#include "server/store/columns.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {
namespace {

// OFFSET 0 keeps a subquery from being merged into a join, so that each point costs a few index probes
// however large the tables are and whatever their statistics say.
constexpr std::string_view kColumns = R"(
  SELECT x.run, x.position, r.uid, r.build_label, x.build_date, r.build_commit, r.library_version, x.time_ms,
         x.samples, x.status, v.code, v.name, v.config, x.metric, x.error)";
constexpr std::string_view kWithProblem = ", (SELECT problem FROM series WHERE id = x.series)";
constexpr std::string_view kWithPlace = R"(,
  (SELECT name FROM layers WHERE id = x.layer), (SELECT count FROM layers WHERE id = x.layer),
  (SELECT name FROM suites WHERE id = r.suite), r.device_id, r.partial,
  (SELECT date FROM builds WHERE id = coalesce(r.build, r.branch_build)), x.rest)";
constexpr std::string_view kJoinSolver =
    "LEFT JOIN LATERAL (SELECT code, name, config FROM solvers WHERE id = x.solver OFFSET 0) v ON true";

// A suite's step time has no results of its own: each complete run or set of shards stands for one.
constexpr std::string_view kSteps = R"(
  FROM runs r CROSS JOIN LATERAL (
    SELECT r.id AS run, 0 AS position, r.build_date,
           nullif((SELECT sum(total_ms) FROM runs WHERE id = ANY(parts_of(r))), 0) AS time_ms, ''::bytea AS samples,
           0::smallint AS status, NULL::integer AS solver, NULL::smallint AS metric, NULL::float8 AS error,
           NULL::integer AS series, NULL::integer AS layer, NULL::text AS rest) x)";

// The series that a layer's name stands for.
std::vector<Id> series_of_layer(db::Connection& db, const HistoryQuery& query) {
  SqlBuilder sql("SELECT array(SELECT DISTINCT l.series FROM targets t JOIN suites u ON u.target = t.id");
  sql.add("JOIN layers l ON l.suite = u.id WHERE t.name = ? AND l.name = ?", query.target, *query.layer)
      .add_if("AND u.name = ?", query.suite)
      .add(")");
  return sql.run(db).value<std::vector<Id>>();
}

// Starts from the series' index where the query names series, and otherwise from the suite's runs.
void add_source(db::Connection& db, const HistoryQuery& query, SqlBuilder& sql) {
  if (query.problem && is_step_key(*query.problem)) {
    sql.add(kSteps)
        .add(kJoinSolver)
        .add("WHERE is_whole(r) AND r.suite = (SELECT id FROM suites WHERE name = ?",
             query.problem->substr(kStepPrefix.size()))
        .add("AND target = (SELECT id FROM targets WHERE name = ?))", query.target);
    return;
  }
  if (query.problem || query.layer) {
    sql.add("FROM results x CROSS JOIN LATERAL (SELECT * FROM runs WHERE id = x.run OFFSET 0) r")
        .add(kJoinSolver)
        .add("WHERE true");
  } else {
    sql.add("FROM runs r CROSS JOIN LATERAL (SELECT * FROM results WHERE run = r.id OFFSET 0) x")
        .add(kJoinSolver)
        .add("WHERE r.suite = (SELECT id FROM suites WHERE name = ?", query.suite)
        .add("AND target = (SELECT id FROM targets WHERE name = ?))", query.target);
  }
  if (query.problem) {
    sql.add("AND x.series = (SELECT id FROM series WHERE problem = ?", *query.problem)
        .add("AND target = (SELECT id FROM targets WHERE name = ?))", query.target);
  }
  if (query.layer) sql.add("AND x.series = ANY(?)", series_of_layer(db, query));
}

PointPlace read_place(Columns& columns) {
  PointPlace place{.layer = columns.text()};
  columns.into(place.count, place.suite, place.card, place.partial, place.build_date);
  if (auto rest = columns.next<std::optional<std::string>>()) {
    Origin origin = origin_of(parse_result(std::move(*rest)));
    if (!origin.device_id.empty()) place.card = std::move(origin.device_id);
  }
  return place;
}

HistoryPoint read_point(Columns columns, const HistoryQuery& query, std::vector<double>& samples) {
  HistoryPoint point;
  columns.into(point.key.run, point.key.position, point.run, point.build, point.date, point.commit,
               point.version, point.time_ms);
  columns.samples(samples);
  if (!samples.empty()) {
    const auto [least, most] = std::ranges::minmax(samples);
    point.min_ms = least;
    point.max_ms = most;
  }
  point.status = columns.status();
  point.solver = columns.solver();
  point.error = columns.error();
  if (!query.problem) columns.into(point.problem);
  if (query.placed) point.place = read_place(columns);
  return point;
}

}  // namespace

std::vector<HistoryPoint> read_history(db::Connection& db, const HistoryQuery& query) {
  const std::string date = query.problem || query.layer ? "x.build_date" : "r.build_date";
  SqlBuilder sql(kColumns);
  if (!query.problem) sql.add(kWithProblem);
  if (query.placed) sql.add(kWithPlace);
  add_source(db, query, sql);
  sql.add("AND NOT r.excluded AND (r.branch = ? OR r.build = ANY(?))", query.branch, query.inherited)
      .add_if("AND (SELECT name FROM suites WHERE id = r.suite) = ?", query.suite)
      .add_if("AND " + date + " >= ?", query.since)
      .add_if("AND " + date + " <= ?", query.until);
  if (query.direction) {
    sql.add(
        "AND split_part((SELECT problem FROM series WHERE id = x.series AND problem NOT LIKE 'bench:%'), "
        "'-', 2) "
        "= ?",
        name_of(*query.direction));
  }
  if (query.after) {
    sql.add("AND " + date + " >= (SELECT build_date FROM runs WHERE id = ?)", query.after->run)
        .add("AND (r.build_date, r.build_label, r.partial, r.uid, x.position) >")
        .add("(SELECT build_date, build_label, partial, uid, ? FROM runs WHERE id = ?)",
             query.after->position, query.after->run);
  }
  sql.add("ORDER BY " + date)
      .add(query.newest ? "DESC, r.build_label DESC, r.partial DESC, r.uid DESC, x.position DESC"
                        : ", r.build_label, r.partial, r.uid, x.position")
      .add("LIMIT ?", query.limit);

  const db::Rows rows = sql.run(db);
  std::vector<HistoryPoint> points;
  points.reserve(rows.size());
  std::vector<double> samples;
  for (const db::Row& row : rows) points.push_back(read_point(Columns(row), query, samples));
  if (query.newest) std::ranges::reverse(points);
  return points;
}

std::optional<SeriesKey> find_series(db::Connection& db, std::string_view target, std::string_view problem) {
  const db::Rows rows = db.query(
      "SELECT target, id FROM series WHERE problem = $1 AND target = (SELECT id FROM targets WHERE name = "
      "$2)",
      problem, target);
  return rows.empty() ? std::nullopt : std::optional(SeriesKey{rows[0].get<Id>(0), rows[0].get<Id>(1)});
}

}  // namespace convwatch::server
