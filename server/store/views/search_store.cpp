#include "server/store/views/search_store.h"

#include "server/detect/step_series.h"
#include "server/store/columns.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kLatest = R"(
  SELECT (SELECT name FROM layers WHERE series = s.id ORDER BY name = '', id = x.layer DESC, id DESC LIMIT 1),
         former.code, former.name, former.config, x.status, x.time_ms, v.code, v.name, v.config, x.metric, x.error
  FROM unnest($1) WITH ORDINALITY s (id, place)
  CROSS JOIN LATERAL (
    SELECT coalesce($3, t.default_branch) AS branch, h.inherited FROM targets t
    LEFT JOIN histories h ON h.target = t.id AND h.branch = coalesce($3, t.default_branch)
    WHERE t.id = (SELECT target FROM series WHERE id = s.id) OFFSET 0) line
  LEFT JOIN LATERAL (
    SELECT x.layer, x.time_ms, x.status, x.solver, x.metric, x.error, x.build_date FROM results x
    WHERE x.series = s.id AND (SELECT build IS NOT NULL AND NOT excluded
        AND (branch = line.branch OR build = ANY(line.inherited)) FROM runs WHERE id = x.run)
    ORDER BY x.build_date DESC, x.run DESC LIMIT 1) x ON true
  LEFT JOIN LATERAL (SELECT code, name, config FROM solvers WHERE id = x.solver OFFSET 0) v ON true
  LEFT JOIN LATERAL (
    SELECT code, name, config FROM solvers WHERE id = (
      SELECT y.solver FROM results y
      WHERE $2 AND y.series = s.id AND y.build_date BETWEEN x.build_date - interval '30 days' AND x.build_date
        AND y.solver IS DISTINCT FROM x.solver
        AND (SELECT code NOT IN ('', coalesce(v.code, '')) FROM solvers WHERE id = y.solver)
        AND (SELECT build IS NOT NULL AND NOT excluded
        AND (branch = line.branch OR build = ANY(line.inherited)) FROM runs WHERE id = y.run)
      ORDER BY y.build_date DESC LIMIT 1) OFFSET 0) former ON true
  ORDER BY s.place)";

}  // namespace

std::vector<SeriesMatch> list_series(db::Connection& db, const SearchQuery& query) {
  SqlBuilder sql(R"(
    SELECT s.id, (SELECT name FROM targets WHERE id = s.target), s.problem,
           array_to_string(array(SELECT name FROM layers WHERE series = s.id), chr(10))
    FROM series s)");
  sql.add("WHERE s.id > ? AND s.target = ANY(array(SELECT id FROM targets WHERE name LIKE ANY(?)",
          query.after, query.visible)
      .add_if("AND name = ?", query.target)
      .add(")) AND NOT starts_with(s.problem, ?)", kStepPrefix)
      .add_if("AND s.problem = ANY(?)", query.problems)
      .add("ORDER BY s.id LIMIT ?", query.limit);
  std::vector<SeriesMatch> matches;
  for (const db::Row& row : sql.run(db)) {
    SeriesMatch& match = matches.emplace_back();
    Columns(row).into(match.id, match.target, match.problem, match.names);
  }
  return matches;
}

std::vector<LatestResult> read_latest(db::Connection& db, std::span<const Id> series,
                                      const std::optional<std::string>& branch, bool with_former) {
  std::vector<LatestResult> results;
  for (const db::Row& row : db.query(kLatest, series, with_former, branch)) {
    Columns columns(row);
    LatestResult& latest = results.emplace_back();
    columns.into(latest.layer);
    latest.former = columns.solver();
    const auto status = columns.next<std::optional<std::int16_t>>();
    if (!status) continue;
    latest.reading = ResultSummary{.status = static_cast<Status>(*status)};
    columns.into(latest.reading->time_ms);
    latest.reading->solver = columns.solver();
    latest.reading->error = columns.error();
  }
  return results;
}

std::string all_solver_names(db::Connection& db) {
  return db.query("SELECT array_to_string(array(SELECT DISTINCT code || ' ' || name FROM solvers), chr(10))")
      .value<std::string>();
}

}  // namespace convwatch::server
