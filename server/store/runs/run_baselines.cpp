#include "server/store/runs/run_baselines.h"

#include "server/detect/builds/timeline.h"
#include "server/store/columns.h"

namespace convwatch::server {

RunPast past_of(db::Connection& db, Id run) {
  const db::Rows rows = db.query(R"(
      SELECT line.branch, coalesce((SELECT inherited FROM histories WHERE target = r.target AND branch = line.branch), '{}'),
             coalesce(base.date, CASE WHEN r.build IS NOT NULL OR r.baseline_compared IS DISTINCT FROM 0 THEN own.date END, $2),
             own.id
      FROM runs r JOIN builds own ON own.id = coalesce(r.build, r.branch_build)
      LEFT JOIN builds base ON base.id = r.base_build
      CROSS JOIN LATERAL (SELECT CASE WHEN r.build IS NOT NULL THEN r.branch ELSE coalesce(base.branch, 'main') END) line (branch)
      WHERE r.id = $1)",
                                 run, kBeforeAnyBuild);
  RunPast past;
  Columns(rows[0]).into(past.branch, past.inherited, past.until, past.own_build);
  return past;
}

RunBaseline find_baseline(db::Connection& db, Id run) {
  const RunPast past = past_of(db, run);
  const db::Rows rows =
      db.query(R"(
      SELECT (array_agg(earlier.label ORDER BY earlier.date DESC))[1], count(*),
             coalesce((array_agg(earlier.branch ORDER BY earlier.date DESC))[1], 'main')
      FROM results x CROSS JOIN LATERAL (
        SELECT b.label, b.date, b.branch
        FROM results y CROSS JOIN LATERAL (SELECT build, excluded FROM runs WHERE id = y.run OFFSET 0) r
        CROSS JOIN LATERAL (SELECT * FROM builds WHERE id = r.build OFFSET 0) b
        WHERE y.series = x.series AND y.build_date < $6 AND y.status = 0 AND NOT r.excluded
          AND (b.branch = $2 OR b.id = ANY($3)) AND b.date <= $4 AND b.id <> $5
        ORDER BY y.build_date DESC LIMIT 1) earlier
      WHERE x.run = $1)",
               run, past.branch, past.inherited, past.until, past.own_build, Timestamp(past.until + kNight));
  RunBaseline baseline;
  Columns(rows[0]).into(baseline.build, baseline.compared, baseline.branch);
  return baseline;
}

void save_baseline(db::Connection& db, Id run, const RunBaseline& baseline) {
  db.query("UPDATE runs SET baseline_label = $2, baseline_compared = $3, baseline_branch = $4 WHERE id = $1",
           run, baseline.build, baseline.compared, baseline.branch);
}

void forget_baselines(db::Connection& db, std::span<const Id> runs) {
  db.query("UPDATE runs SET baseline_compared = NULL WHERE id = ANY($1) AND baseline_compared IS NOT NULL",
           runs);
}

std::int64_t fill_in_baselines(db::Connection& db, Id target, std::int64_t most_results) {
  std::int64_t results = 0;
  for (const db::Row& row :
       db.query("SELECT id, result_count FROM runs WHERE target = $1 AND baseline_compared IS NULL LIMIT 100",
                target)) {
    if (results >= most_results) break;
    save_baseline(db, row.get<Id>(0), find_baseline(db, row.get<Id>(0)));
    results += 1 + row.get<std::int64_t>(1);
  }
  return results;
}

}  // namespace convwatch::server
