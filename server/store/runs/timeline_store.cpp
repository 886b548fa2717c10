#include "server/store/runs/timeline_store.h"

#include "server/detect/builds/placement.h"
#include "server/detect/observation.h"
#include "server/store/columns.h"
#include "server/store/runs/shard_store.h"
#include "server/store/sql_builder.h"
#include "server/store/targets/histories.h"

namespace convwatch::server {
namespace {

template <class Key>
std::vector<RunStamp> select_stamps(db::Connection& db, std::string_view condition, const Key& key) {
  const db::Rows rows = SqlBuilder(R"(
      SELECT id, suite, coalesce(build, branch_build), build_date, partial, excluded, retest, candidate_count > 0,
             result_count, coalesce(stated_date, build_date), received, device_id, shard, shards
      FROM runs WHERE)")
                            .add(condition, key)
                            .run(db);
  std::vector<RunStamp> runs;
  runs.reserve(rows.size());
  for (const db::Row& row : rows) {
    RunStamp& run = runs.emplace_back();
    Columns columns(row);
    Timestamp received;
    columns.into(run.id, run.suite, run.build, run.placed, run.partial, run.excluded, run.retest,
                 run.has_candidates, run.results, run.date, received);
    run.date = credible_date(run.date, received);
    run.device = device_tag(columns.next<std::string_view>());
    run.shard = read_shard(columns);
  }
  return runs;
}

}  // namespace

Timeline load_timeline(db::Connection& db, const Line& line) {
  // A fork can move, so the findings of a branch may name builds that it inherits no more.
  constexpr std::string_view kBuilds = R"(
    SELECT id, date, label, branch FROM builds WHERE target = $1 AND branch = ANY(array(
      SELECT 'main' UNION SELECT $2 UNION SELECT branch FROM histories WHERE target = $1 AND $2 <> 'main')))";
  std::vector<BuildKey> builds;
  std::vector<Id> with_runs = inherited_builds(db, line);
  for (const db::Row& row : db.query(kBuilds, line.target, line.branch)) {
    BuildKey& build = builds.emplace_back();
    Columns(row).into(build.id, build.date, build.label, build.branch);
    if (build.branch == line.branch) with_runs.push_back(build.id);
  }
  // By way of the builds, since most of a target's runs may be those of pull requests.
  return {std::move(builds), select_stamps(db, "build = ANY(array(SELECT unnest(?)))", with_runs),
          line.branch};
}

Id insert_build(db::Connection& db, Id target, std::string_view branch, Timestamp date,
                std::string_view label) {
  return db
      .query("INSERT INTO builds (target, branch, date, label) VALUES ($1, $2, $3, $4) RETURNING id", target,
             branch, date, label)
      .value<Id>();
}

void set_build_date(db::Connection& db, Id build, Timestamp date) {
  db.query("UPDATE builds SET date = $2 WHERE id = $1", build, date);
}

void move_runs(db::Connection& db, std::span<const RunStamp> runs) {
  db::Pipeline pipeline(db);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const RunStamp& run = runs[i];
    pipeline.add(R"(
        UPDATE results SET build_date = $2
        WHERE run = $1 AND (SELECT build_date FROM runs WHERE id = $1) <> $2)",
                 run.id, run.placed);
    pipeline.add(R"(
        UPDATE runs SET build = $2, build_date = $3, retest = $4, stated_date = coalesce(stated_date, build_date),
                        baseline_compared = NULL
        WHERE id = $1)",
                 run.id, run.build, run.placed, run.retest);
    // A pipeline's answers are read only at its end, so they must fit the socket's buffer.
    if (i % 100 == 99 || i + 1 == runs.size()) pipeline.run();
  }
}

BuildKey find_or_add_branch_build(db::Connection& db, Id target, const Run& run, const RunStamp& stamp) {
  // A run replaces the complete run, or the same shard, of its suite. If that had another library, a new push
  // has come, and the run joins neither that build nor an older one. A commit tells as much for shards, which
  // may each build the library, and again when they are repeated.
  constexpr std::string_view kBuild = R"(
      WITH pushes AS (
        SELECT b.id, b.date, own.* FROM builds b CROSS JOIN LATERAL (
          SELECT bool_or(suite = $7 AND library = $8) AS has_suite, bool_or(library = $8) AS has_library,
                 bool_or(suite = $7 AND (NOT partial OR shard = $10) AND library <> $8) AS differs
          FROM runs r JOIN run_details d ON d.run = r.id, coalesce(
            d.environment->>'library_file_sha256', d.environment->>'library_sha256') library
          WHERE branch_build = b.id AND build_commit = $6 HAVING count(*) > 0) own
        WHERE target = $1 AND branch = $2 AND label = $3 AND date > $4 AND date < $5)
      SELECT id, date FROM pushes
      WHERE NOT $9 OR id > (SELECT coalesce(max(id), 0) FROM pushes WHERE differs)
      ORDER BY has_suite IS TRUE DESC, has_library IS TRUE DESC, date DESC, id DESC LIMIT 1)";
  std::string library(value_in(run.environment, "library_file_sha256"));
  if (library.empty()) library = value_in(run.environment, "library_sha256");
  const std::string& label = run.build.label;
  std::optional<std::int32_t> shard;
  if (stamp.shard && run.build.commit.empty()) shard = stamp.shard->index;
  const bool replaces = !library.empty() && (!run.partial || shard);
  const db::Rows found =
      db.query(kBuild, target, run.branch, label, Timestamp(stamp.date - kNight),
               Timestamp(stamp.date + kNight), run.build.commit, stamp.suite, library, replaces, shard);
  if (found.empty())
    return {insert_build(db, target, run.branch, stamp.date, label), stamp.date, label, run.branch};
  return {found[0].get<Id>(0), found[0].get<Timestamp>(1), label, run.branch};
}

std::vector<RunStamp> branch_runs(db::Connection& db, Id build) {
  return select_stamps(db, "branch_build = ? AND NOT excluded", build);
}

}  // namespace convwatch::server
