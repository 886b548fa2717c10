#include "server/store/runs/run_baselines.h"

#include "server/store/columns.h"

namespace convwatch::server {

RunBaseline find_baseline(db::Connection& db, Id run) {
  const db::Rows rows = db.query(R"(
      SELECT (array_agg(earlier.build_label ORDER BY earlier.build_date DESC))[1], count(*)
      FROM runs own JOIN builds b ON b.id = coalesce(own.build, own.branch_build)
      JOIN results x ON x.run = own.id
      CROSS JOIN LATERAL (
        SELECT r.build_label, r.build_date
        FROM results y CROSS JOIN LATERAL (SELECT * FROM runs WHERE id = y.run OFFSET 0) r
        WHERE y.series = x.series AND y.build_date <= b.date AND y.status = 0 AND r.build <> b.id AND NOT r.excluded
        ORDER BY y.build_date DESC LIMIT 1) earlier
      WHERE own.id = $1)",
                                 run);
  RunBaseline baseline;
  Columns(rows[0]).into(baseline.build, baseline.compared);
  return baseline;
}

void save_baseline(db::Connection& db, Id run, const RunBaseline& baseline) {
  db.query("UPDATE runs SET baseline_label = $2, baseline_compared = $3 WHERE id = $1", run, baseline.build,
           baseline.compared);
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
