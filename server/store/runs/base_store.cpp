#include "server/store/runs/base_store.h"

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kMeasuredBuilds = R"(
  SELECT id, date, label, branch,
    array(SELECT DISTINCT build_commit FROM runs WHERE $2 AND build = b.id AND NOT excluded AND build_commit <> '')
  FROM builds b
  WHERE target = $1 AND branch = ANY(array(SELECT branch FROM histories WHERE target = $1 UNION ALL SELECT 'main'))
    AND ($3 IS NULL OR date < $3 OR date = $3 AND branch = 'main')
    AND EXISTS (SELECT FROM runs WHERE build = b.id AND NOT excluded OFFSET 0)
  ORDER BY date, label, branch)";

// Of several runs, the one that says most of its base.
constexpr std::string_view kFirstRun = R"(
  SELECT r.id, b.date
  FROM (SELECT id, date FROM builds b WHERE target = $1 AND branch = $2
          AND EXISTS (SELECT FROM runs WHERE build = b.id AND NOT excluded OFFSET 0)
        ORDER BY date, label LIMIT 1) b
  JOIN runs r ON r.build = b.id AND NOT r.excluded JOIN run_details d ON d.run = r.id
  ORDER BY r.build_base = '', NOT d.unknown_names && '{base_branch,base_ancestors,base_date}', r.uid LIMIT 1)";

// `start` is the date of a tracked branch's first build. A build of main with the same date is its fork only
// if the run asks for it.
Base base_of(db::Connection& db, const RunRecord& run, std::optional<Timestamp> start) {
  const BaseWish wish{ancestry_of(read_run_header(db, run)), run.build.base};
  std::vector<MeasuredBuild> builds;
  for (const db::Row& row : db.query(kMeasuredBuilds, run.target_id, wish.names_commits(), start)) {
    MeasuredBuild& build = builds.emplace_back();
    Columns(row).into(build.id, build.date, build.label, build.branch, build.commits);
  }
  Inheritance inherited;
  for (const db::Row& row :
       db.query("SELECT branch, inherited FROM histories WHERE target = $1", run.target_id))
    inherited.emplace(row.get<std::string>(0), row.get<std::vector<Id>>(1));
  // A default that nobody chose changes as runs arrive, and must not move a fork.
  const auto trunk =
      db.query(
            "SELECT CASE WHEN default_chosen THEN default_branch ELSE 'main' END FROM targets WHERE id = $1",
            run.target_id)
          .value<std::string>();
  return choose_base(builds, inherited, wish, trunk, start ? *start - Timestamp::duration(1) : run.placed);
}

}  // namespace

Base find_base(db::Connection& db, const RunRecord& run) {
  return base_of(db, run, std::nullopt);
}

void save_base(db::Connection& db, Id run, std::optional<Id> build) {
  db.query("UPDATE runs SET base_build = $2 WHERE id = $1", run, build);
}

Base find_fork(db::Connection& db, const Line& line) {
  const db::Rows first = db.query(kFirstRun, line.target, line.branch);
  if (first.empty()) return {};
  return base_of(db, runs_with_ids(db, {first[0].get<Id>(0)}).front(), first[0].get<Timestamp>(1));
}

}  // namespace convwatch::server
