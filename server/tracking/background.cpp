#include "server/tracking/background.h"

#include "server/store/incidents/incident_writer.h"
#include "server/store/runs/run_baselines.h"
#include "server/store/targets/backlog.h"
#include "server/tracking/incidents/settle.h"
#include "server/tracking/reanalysis.h"
#include "server/tracking/turns.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kSummariesAtOnce = 8;
constexpr std::int64_t kBaselineResultsAtOnce = 20'000;

void write_summaries(TargetSession& session) {
  for (const std::int64_t incident : stale_incidents(session.db(), session.target().id, kSummariesAtOnce))
    save_summary(session.db(), incident, write_summary(session.db(), incident));
}

// False once the target's series are up to date.
bool take_turn(db::Connection& db, MemoryCache& cache, Id target, bool with_the_rest) {
  TargetSession session(db, cache, target);
  take_on_backlog(session);
  const bool pending = catch_up_next(session);
  if (!pending && with_the_rest) {
    write_summaries(session);
    fill_in_baselines(db, target, kBaselineResultsAtOnce);
  }
  session.commit();
  return pending;
}

}  // namespace

void work_off_backlog(db::Connection& db, MemoryCache& cache, const std::stop_token& stop) {
  const auto turn = [&](Id target) {
    take_turn(db, cache, target, true);
    return true;
  };
  in_turns(
      stop, [&] { return targets_with_backlog(db); }, turn);
}

void reanalyse_for_a_moment(db::Connection& db, MemoryCache& cache, const std::vector<Id>& targets) {
  for_a_moment(targets, [&](Id target) { return take_turn(db, cache, target, false); });
}

StoredOverride add_threshold(db::Connection& db, MemoryCache& cache, const ThresholdOverride& entry) {
  std::vector<Id> targets;
  db::Transaction transaction(db);
  StoredOverride added = add_override(db, entry, targets);
  transaction.commit();
  reanalyse_for_a_moment(db, cache, targets);
  return added;
}

bool remove_threshold(db::Connection& db, MemoryCache& cache, std::int64_t id) {
  std::vector<Id> targets;
  db::Transaction transaction(db);
  if (!remove_override(db, id, targets)) return false;
  transaction.commit();
  reanalyse_for_a_moment(db, cache, targets);
  return true;
}

}  // namespace convwatch::server
