#include "server/tracking/admin/deletion.h"

#include <algorithm>
#include <array>
#include <set>

#include "server/store/admin/deletion_log.h"
#include "server/store/admin/run_removal.h"
#include "server/store/admin/target_names.h"
#include "server/store/admin/target_removal.h"
#include "server/store/runs/run_baselines.h"
#include "server/support/log.h"
#include "server/tracking/background.h"
#include "server/tracking/ingest.h"
#include "server/tracking/turns.h"

namespace convwatch::server {
namespace {

void judge_again(TargetSession& session, const RunRecord& run, const FindingWriter& write) {
  if (run.tracked || run.excluded) return;
  const BranchAnalysis analysis = judge_on_branch(session, run, write, nullptr);
  save_baseline(session.db(), run.id, analysis.baseline);
  set_base_unknown(session.db(), run.id, analysis.base.doubt != BaseDoubt::none);
}

// Of a target's deleted runs. Findings may name their series, and branches are judged by the history, so
// reanalysis comes first.
bool clear_up(db::Connection& db, MemoryCache& cache, Id target, const FindingWriter& write) {
  TargetSession session(db, cache, target);
  if (owes_reanalysis(db, target)) return false;
  bool worked = true;
  if (const std::optional<Id> id = take_run_to_judge(db, target)) {
    for (const RunRecord& run : runs_with_ids(db, {*id})) judge_again(session, run, write);
  } else {
    worked = remove_dropped_results(db, target);
  }
  session.commit();
  return worked;
}

bool expire(db::Connection& db, const OldBuild& build, std::chrono::days age) {
  db::Transaction transaction(db);
  const LockedTarget target = lock_target(db, build.target);
  const std::vector<Id> runs = runs_if_older_than(db, build.id, age);
  if (runs.empty()) return false;
  const RunRecord one = std::move(runs_with_ids(db, {runs.front()}).front());
  const Deletion deletion{DeletionKind::expiry, "convwatch", target.id,
                          target.name,          one.branch,  one.build.label};
  drop_runs(db, target.id, runs, log_deletion(db, deletion));
  transaction.commit();
  log(LogLevel::info, "build expired",
      {{"target", target.name}, {"branch", one.branch}, {"build", one.build.label}, {"runs", runs.size()}});
  return true;
}

}  // namespace

bool delete_target(db::Connection& db, const std::string& name, const std::string& author) {
  const std::optional<Id> id = target_named(db, name);
  if (!id) return false;
  db::Transaction transaction(db);
  if (lock_target(db, *id).name != name) return false;
  log_deletion(db, {DeletionKind::target, author, *id, name});
  hide_target(db, *id);
  transaction.commit();
  for_a_moment({*id}, [&](Id target) { return remove_rows_of_target(db, target); });
  return true;
}

bool delete_run(db::Connection& db, MemoryCache& cache, const RunRecord& run, const std::string& author,
                const FindingWriter& write) {
  TargetSession session(db, cache, run.target_id);
  const std::vector<RunRecord> found = runs_with_ids(db, {run.id});
  if (found.empty()) return false;
  const RunRecord& now = found.front();
  set_exclusion(session, now.id, true, write);
  // Earlier releases excluded a run without judging its pull requests again.
  if (now.tracked && now.excluded) owe_judgement(db, now.build_id);
  const Deletion deletion{DeletionKind::run, author,          now.target_id, now.target,
                          now.branch,        now.build.label, now.suite,     now.uid};
  drop_runs(db, now.target_id, std::array{now.id}, log_deletion(db, deletion));
  withdraw_lateness(db, now);
  session.commit();
  reanalyse_for_a_moment(db, cache, {run.target_id});
  for_a_moment({run.target_id}, [&](Id target) { return clear_up(db, cache, target, write); });
  return true;
}

void expire_branches(db::Connection& db, std::chrono::days age, const std::stop_token& stop) {
  std::vector<OldBuild> builds;
  const auto targets_with_old_builds = [&] {
    builds = builds_older_than(db, age);
    std::set<Id> targets;
    for (const OldBuild& build : builds) targets.insert(build.target);
    return std::vector(targets.begin(), targets.end());
  };
  in_turns(stop, targets_with_old_builds,
           [&](Id target) { return expire(db, *std::ranges::find(builds, target, &OldBuild::target), age); });
}

void remove_deleted(db::Connection& db, MemoryCache& cache, const FindingWriter& write,
                    const std::stop_token& stop) {
  in_turns(
      stop, [&] { return hidden_targets(db); }, [&](Id target) { return remove_rows_of_target(db, target); });
  in_turns(
      stop, [&] { return targets_with_leftovers(db); },
      [&](Id target) { return clear_up(db, cache, target, write); });
}

}  // namespace convwatch::server
