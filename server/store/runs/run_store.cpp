#include "server/store/runs/run_store.h"

#include "server/store/columns.h"
#include "server/store/runs/shard_store.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {
namespace {

// Subqueries instead of joins: they are evaluated for the rows of the page only, whatever the planner
// estimates.
constexpr std::string_view kRuns = R"(
  SELECT r.id, r.target, r.suite, coalesce(r.build, r.branch_build), r.uid,
         (SELECT name FROM targets WHERE id = r.target), (SELECT name FROM suites WHERE id = r.suite), r.branch,
         r.partial, r.excluded, r.retest, r.build_label, coalesce(r.stated_date, r.build_date), r.build_commit,
         r.build_repository, r.build_base, r.build_date, r.received, r.result_count, r.status_counts, r.total_ms,
         r.pick_ratio, r.pick_problems, r.pick_wrong_candidates, r.build IS NOT NULL,
         r.branch <> 'main' AND (SELECT base_unknown FROM run_details WHERE run = r.id),
         r.shard, r.shards, r.baseline_compared,
         r.baseline_label, r.baseline_branch
  FROM runs r)";

std::vector<RunRecord> read_runs(const db::Rows& rows) {
  std::vector<RunRecord> runs;
  for (const db::Row& row : rows) {
    Columns columns(row);
    RunRecord& run = runs.emplace_back();
    columns.into(run.id, run.target_id, run.suite_id, run.build_id, run.uid, run.target, run.suite,
                 run.branch, run.partial, run.excluded, run.retest, run.build.label, run.build.date,
                 run.build.commit, run.build.repository, run.build.base, run.placed, run.received,
                 run.result_count, run.status_counts, run.total_ms, run.pick_ratio, run.pick_problems,
                 run.pick_wrong_candidates, run.tracked, run.base_unknown);
    run.shard = read_shard(columns);
    if (const auto compared = columns.next<std::optional<std::int32_t>>())
      run.baseline = RunBaseline{columns.next<std::optional<std::string>>(), *compared, columns.text()};
  }
  return runs;
}

std::optional<RunRecord> read_one(const db::Rows& rows) {
  return rows.empty() ? std::nullopt : std::optional(read_runs(rows).front());
}

}  // namespace

std::vector<RunRecord> list_runs(db::Connection& db, const RunFilter& filter) {
  SqlBuilder sql(kRuns);
  if (filter.target) {
    sql.add("WHERE r.target = (SELECT id FROM targets WHERE name = ? AND name LIKE ANY(?))", *filter.target,
            filter.visible);
  } else {
    sql.add("WHERE (SELECT name FROM targets WHERE id = r.target) LIKE ANY(?)", filter.visible);
  }
  sql.add_if("AND (SELECT name FROM suites WHERE id = r.suite) = ?", filter.suite)
      .add_if("AND r.branch = ?", filter.branch)
      .add_if("AND r.build_label = ?", filter.build)
      .add_if(R"(AND strpos(lower(r.branch COLLATE "C"), lower(? COLLATE "C")) > 0)", filter.branch_part)
      .add_if(R"(AND strpos(lower(r.build_label COLLATE "C"), lower(? COLLATE "C")) > 0)", filter.build_part)
      .add_if(R"(AND r.build_commit <> '' AND (SELECT starts_with(own, asked) OR starts_with(asked, own) FROM
                   lower(r.build_commit COLLATE "C") own, lower(? COLLATE "C") asked))",
              filter.commit)
      .add_if("AND (r.build_date, r.id) < (SELECT build_date, id FROM runs WHERE id = ?)", filter.after)
      .add("ORDER BY r.build_date DESC, r.id DESC LIMIT ?", filter.limit);
  return read_runs(sql.run(db));
}

std::vector<RunRecord> runs_with_ids(db::Connection& db, const std::vector<Id>& ids) {
  return read_runs(SqlBuilder(kRuns).add("WHERE r.id = ANY(?)", ids).run(db));
}

std::vector<RunRecord> runs_of_builds(db::Connection& db, const std::vector<Id>& builds) {
  return read_runs(
      SqlBuilder(kRuns)
          .add("WHERE (r.build = ANY(?) OR r.branch_build = ANY(?)) AND NOT r.excluded", builds, builds)
          .add("ORDER BY r.build_date, r.id")
          .run(db));
}

std::optional<RunRecord> find_run(db::Connection& db, std::string_view uid) {
  return read_one(
      SqlBuilder(kRuns)
          .add("WHERE r.uid = ? AND (SELECT name IS NOT NULL FROM targets WHERE id = r.target)", uid)
          .run(db));
}

Run read_run_header(db::Connection& db, const RunRecord& record) {
  constexpr std::string_view kDetails = R"(
    SELECT array(SELECT key FROM jsonb_each_text(environment)), array(SELECT value FROM jsonb_each_text(environment)),
           unknown_names, unknown_values
    FROM run_details WHERE run = $1)";
  using Texts = std::vector<std::string>;
  auto [keys, values, unknown_names, unknown_values] =
      db.query(kDetails, record.id)[0].as<Texts, Texts, Texts, Texts>();
  Run run{.id = record.uid,
          .target = record.target,
          .suite = record.suite,
          .branch = record.branch,
          .partial = record.partial,
          .build = record.build};
  for (std::size_t i = 0; i < keys.size(); ++i)
    run.environment.emplace(std::move(keys[i]), std::move(values[i]));
  for (std::size_t i = 0; i < unknown_names.size(); ++i) {
    run.unknown.emplace_back(std::move(unknown_names[i]), std::move(unknown_values[i]));
  }
  return run;
}

}  // namespace convwatch::server
