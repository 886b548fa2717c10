#include "server/store/views/build_store.h"

#include "server/store/columns.h"
#include "server/store/runs/run_baselines.h"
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
      SELECT build, build_date, r FROM runs r
      WHERE suite = $1 AND NOT excluded AND build <> $5 AND (branch = $2 OR build = ANY($3)) AND build_date < $6
        AND (SELECT date < $4 OR date = $4 AND ($7 IS NULL OR label < $7 OR branch <> $2) FROM builds
             WHERE id = build))
    SELECT array(SELECT id FROM runs WHERE suite + 0 = $1 AND NOT excluded AND build = coalesce(
      (SELECT build FROM earlier WHERE is_whole(r) ORDER BY build_date DESC LIMIT 1),
      (SELECT build FROM earlier ORDER BY build_date DESC LIMIT 1))))";
  const RunPast past = past_of(db, run.id);
  return db
      .query(kRuns, run.suite_id, past.branch, past.inherited, past.until, past.own_build,
             Timestamp(past.until + kNight), run.tracked ? std::optional(run.build.label) : std::nullopt)
      .value<std::vector<Id>>();
}

TimesByRun read_layer_times(db::Connection& db, std::span<const Id> runs) {
  const db::Rows results = db.query(R"(
      SELECT x.layer, r.id, x.series, coalesce(x.time_ms, 0), r.partial, x.status
      FROM (SELECT id, NOT in_whole(runs) AS partial FROM runs WHERE id = ANY($1) OFFSET 0) r
      CROSS JOIN LATERAL (SELECT * FROM results WHERE run = r.id OFFSET 0) x)",
                                    runs);
  // A suite keeps its layers from night to night, so each is looked up once.
  std::unordered_map<Id, std::int64_t> counts;
  std::vector<Id> layers;
  for (const db::Row& row : results) {
    if (counts.try_emplace(row.get<Id>(0)).second) layers.push_back(row.get<Id>(0));
  }
  for (const db::Row& row : db.query("SELECT id, count FROM layers WHERE id = ANY($1)", layers))
    counts[row.get<Id>(0)] = row.get<std::int64_t>(1);

  TimesByRun times;
  for (const db::Row& row : results) {
    LayerTime& time = times[row.get<Id>(1)].emplace_back();
    time.count = counts.at(row.get<Id>(0));
    Columns columns(row, 2);
    columns.into(time.series, time.time_ms, time.partial);
    time.status = columns.status();
  }
  return times;
}

}  // namespace convwatch::server
