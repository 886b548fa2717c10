#include "server/store/admin/run_removal.h"

#include "server/store/targets/target_lock.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kRowsAtOnce = 20'000;
constexpr std::int64_t kRunsAtOnce = 200;

using Ids = std::vector<Id>;

std::int32_t days_of(std::chrono::days age) {
  return static_cast<std::int32_t>(age.count());
}

void remove_unused_series(db::Connection& db, Id target, const Ids& series) {
  Ids unused = db.query(R"(
      SELECT array(SELECT id FROM unnest($1) s (id)
                   WHERE NOT EXISTS (SELECT FROM results WHERE series = s.id OFFSET 0)
                     AND NOT EXISTS (SELECT FROM findings WHERE series = s.id OFFSET 0)))",
                        series)
                   .value<Ids>();
  if (unused.empty()) return;
  db.query(R"(
      WITH withdrawn AS (DELETE FROM withdrawn_findings WHERE series = ANY($1) RETURNING id),
      ruled AS (DELETE FROM rulings WHERE finding = ANY(array(SELECT id FROM withdrawn))),
      saved AS (DELETE FROM checkpoints WHERE series = ANY($1)),
      named AS (DELETE FROM layers WHERE series = ANY($1)),
      missed AS (DELETE FROM branch_findings
                 WHERE build = ANY(array(SELECT id FROM builds WHERE target = $2)) AND series + 0 = ANY($1))
      DELETE FROM series WHERE id = ANY($1))",
           unused, target);
  renew_revision(db, target);  // servers remember series
}

}  // namespace

void drop_runs(db::Connection& db, Id target, std::span<const Id> runs, std::int64_t deletion) {
  db.query("INSERT INTO deleted_runs (run, target, deletion) SELECT unnest($1), $2, $3", runs, target,
           deletion);
  db.query("DELETE FROM run_details WHERE run = ANY($1)", runs);
  const Ids builds = db.query(R"(
      WITH gone AS (DELETE FROM runs WHERE id = ANY($1) RETURNING build, branch_build)
      SELECT array(SELECT DISTINCT branch_build FROM gone WHERE build IS NULL))",
                              runs)
                         .value<Ids>();
  db.query(R"(
      WITH emptied AS (
        DELETE FROM builds b
        WHERE id = ANY($1) AND NOT EXISTS (SELECT FROM runs WHERE build = b.id OR branch_build = b.id OFFSET 0)
          AND NOT EXISTS (SELECT FROM histories WHERE target = b.target AND branch = b.branch)
        RETURNING id)
      DELETE FROM branch_findings WHERE build = ANY(array(SELECT id FROM emptied)))",
           builds);
}

void withdraw_lateness(db::Connection& db, const RunRecord& dropped) {
  db.query(R"(
      UPDATE incidents SET state = 'fixed', withdrawn = true
      WHERE suite = $1 AND cause = 'late' AND branch = $2
        AND NOT EXISTS (SELECT FROM runs WHERE suite = $1 AND branch = $2))",
           dropped.suite_id, dropped.branch);
}

void owe_judgement(db::Connection& db, Id base_build) {
  db.query(R"(
      INSERT INTO runs_to_judge (run, target)
      SELECT id, target FROM runs WHERE base_build = $1 AND build IS NULL AND NOT excluded
      ON CONFLICT DO NOTHING)",
           base_build);
}

void owe_judgement_without_base(db::Connection& db, Id target, Timestamp since) {
  db.query(R"(
      INSERT INTO runs_to_judge (run, target)
      SELECT id, target FROM runs
      WHERE target = $1 AND base_build IS NULL AND build IS NULL AND NOT excluded AND build_date >= $2
      ON CONFLICT DO NOTHING)",
           target, since);
}

std::optional<Id> take_run_to_judge(db::Connection& db, Id target) {
  const db::Rows rows = db.query(
      "DELETE FROM runs_to_judge WHERE run = (SELECT min(run) FROM runs_to_judge WHERE target = $1) "
      "RETURNING run",
      target);
  return rows.empty() ? std::nullopt : std::optional(rows.value<Id>());
}

void set_base_unknown(db::Connection& db, Id run, bool unknown) {
  db.query("UPDATE run_details SET base_unknown = $2 WHERE run = $1", run, unknown);
}

bool owes_reanalysis(db::Connection& db, Id target) {
  return !db.query("SELECT FROM pending_series WHERE target = $1 LIMIT 1", target).empty();
}

Ids targets_with_leftovers(db::Connection& db) {
  return db
      .query(R"(
      SELECT array(SELECT id FROM targets t
                   WHERE name IS NOT NULL AND (EXISTS (SELECT FROM deleted_runs WHERE target = t.id OFFSET 0)
                                               OR EXISTS (SELECT FROM runs_to_judge WHERE target = t.id OFFSET 0))
                   ORDER BY id))")
      .value<Ids>();
}

bool remove_dropped_results(db::Connection& db, Id target) {
  const Ids runs =
      db.query("SELECT array(SELECT run FROM deleted_runs WHERE target = $1 ORDER BY run LIMIT $2)", target,
               kRunsAtOnce)
          .value<Ids>();
  if (runs.empty()) return false;
  const db::Rows candidates = db.query(
      "DELETE FROM candidates WHERE ctid = ANY(array(SELECT ctid FROM candidates WHERE run = ANY($1) LIMIT "
      "$2))",
      runs, kRowsAtOnce);
  if (candidates.affected() == kRowsAtOnce) return true;
  const auto [results, series] = db.query(R"(
      WITH gone AS (
        DELETE FROM results WHERE ctid = ANY(array(SELECT ctid FROM results WHERE run = ANY($1) LIMIT $2))
        RETURNING series)
      SELECT (SELECT count(*) FROM gone), array(SELECT DISTINCT series FROM gone))",
                                          runs, kRowsAtOnce)[0]
                                     .as<std::int64_t, Ids>();
  remove_unused_series(db, target, series);
  if (results < kRowsAtOnce) db.query("DELETE FROM deleted_runs WHERE run = ANY($1)", runs);
  return true;
}

std::vector<OldBuild> builds_older_than(db::Connection& db, std::chrono::days age) {
  std::vector<OldBuild> builds;
  for (const db::Row& row : db.query(R"(
      SELECT DISTINCT target, branch_build FROM (
        SELECT target, branch_build FROM runs r
        WHERE build IS NULL AND received < now() - $1 * interval '1 day'
          AND (SELECT name IS NOT NULL FROM targets WHERE id = r.target)
          AND NOT EXISTS (SELECT FROM runs WHERE branch_build = r.branch_build
                                             AND received >= now() - $1 * interval '1 day' OFFSET 0)
        ORDER BY received LIMIT 500) oldest
      ORDER BY branch_build)",
                                     days_of(age)))
    builds.push_back({row.get<Id>(0), row.get<Id>(1)});
  return builds;
}

Ids runs_if_older_than(db::Connection& db, Id build, std::chrono::days age) {
  const db::Rows rows = db.query(R"(
      SELECT array_agg(id) FROM runs WHERE branch_build = $1
      HAVING bool_and(build IS NULL AND received < now() - $2 * interval '1 day'))",
                                 build, days_of(age));
  return rows.empty() ? Ids() : rows.value<Ids>();
}

}  // namespace convwatch::server
