#include "server/store/views/build_store.h"

#include "server/store/columns.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {

std::vector<BuildKey> list_builds(db::Connection& db, const BuildFilter& filter) {
  SqlBuilder sql("SELECT id, date, label FROM builds b");
  sql.add("WHERE target = (SELECT id FROM targets WHERE name = ?) AND branch = ?", filter.target,
          filter.branch)
      .add_if("AND label = ?", filter.label)
      .add_if("AND (date, label, id) < (SELECT date, label, id FROM builds WHERE id = ?)", filter.after)
      .add(
          "AND EXISTS (SELECT FROM runs WHERE (build = b.id OR branch_build = b.id) AND NOT excluded OFFSET "
          "0)")
      .add("ORDER BY date DESC, label DESC, id DESC LIMIT ?", filter.limit);
  std::vector<BuildKey> builds;
  for (const db::Row& row : sql.run(db)) {
    BuildKey& build = builds.emplace_back();
    Columns(row).into(build.id, build.date, build.label);
  }
  return builds;
}

std::vector<Id> runs_before(db::Connection& db, const RunRecord& run) {
  constexpr std::string_view kRuns = R"(
    WITH earlier AS NOT MATERIALIZED (
      SELECT build, build_date, partial FROM runs
      WHERE suite = $1 AND build <> $2 AND NOT excluded
        AND build_date <= coalesce(
          (SELECT max(build_date) FROM (SELECT build_date FROM runs WHERE suite = $1 AND build IS NOT NULL
                                        AND build_label = $4 ORDER BY build_date DESC LIMIT 1) base WHERE $4 IS NOT NULL),
          $3))
    SELECT array(SELECT id FROM runs WHERE suite + 0 = $1 AND NOT excluded AND build = coalesce(
      (SELECT build FROM earlier WHERE NOT partial ORDER BY build_date DESC LIMIT 1),
      (SELECT build FROM earlier ORDER BY build_date DESC LIMIT 1))))";
  const auto base = !run.on_main() && run.baseline ? run.baseline->build : std::nullopt;
  return db.query(kRuns, run.suite_id, run.build_id, run.placed, base).value<std::vector<Id>>();
}

std::vector<LayerTime> read_layer_times(db::Connection& db, std::span<const Id> runs) {
  std::vector<LayerTime> times;
  for (const db::Row& row : db.query(R"(
      SELECT x.series, (SELECT count FROM layers WHERE id = x.layer), coalesce(x.time_ms, 0), r.partial, x.status
      FROM runs r CROSS JOIN LATERAL (SELECT * FROM results WHERE run = r.id OFFSET 0) x WHERE r.id = ANY($1))",
                                     runs)) {
    LayerTime& time = times.emplace_back();
    Columns columns(row);
    columns.into(time.series, time.count, time.time_ms, time.partial);
    time.status = columns.status();
  }
  return times;
}

}  // namespace convwatch::server
