#include "server/tracking/background.h"

#include <thread>

#include "server/store/incidents/incident_writer.h"
#include "server/store/runs/run_baselines.h"
#include "server/store/targets/backlog.h"
#include "server/support/busy.h"
#include "server/tracking/incidents/settle.h"
#include "server/tracking/reanalysis.h"

namespace convwatch::server {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::int64_t kSummariesAtOnce = 8;
constexpr std::int64_t kBaselineResultsAtOnce = 20'000;
constexpr auto kMoment = 1s;

// Requests that wait for a target look again more often than this.
constexpr auto kPause = 60ms;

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

void work_for_a_moment(db::Connection& db, MemoryCache& cache, const std::vector<Id>& targets) {
  const Clock::time_point end = Clock::now() + kMoment;
  for (const Id target : targets) {
    for (bool more = true; more && Clock::now() < end;) {
      try {
        more = take_turn(db, cache, target, false);
      } catch (const Busy&) {
        std::this_thread::sleep_for(10ms);
      }
    }
  }
}

}  // namespace

void work_off_backlog(db::Connection& db, MemoryCache& cache, const std::stop_token& stop) {
  for (bool worked = true; worked;) {
    worked = false;
    std::exception_ptr failure;
    for (const Id target : targets_with_backlog(db)) {
      if (stop.stop_requested()) return;
      try {
        take_turn(db, cache, target, true);
        worked = true;
      } catch (const Busy&) {
        continue;
      } catch (const db::Unavailable&) {
        throw;
      } catch (const std::exception&) {
        failure = std::current_exception();  // one target's fault must not starve the others
      }
    }
    if (failure) std::rethrow_exception(failure);
    if (worked) std::this_thread::sleep_for(kPause);
  }
}

StoredOverride add_threshold(db::Connection& db, MemoryCache& cache, const ThresholdOverride& entry) {
  std::vector<Id> targets;
  db::Transaction transaction(db);
  StoredOverride added = add_override(db, entry, targets);
  transaction.commit();
  work_for_a_moment(db, cache, targets);
  return added;
}

bool remove_threshold(db::Connection& db, MemoryCache& cache, std::int64_t id) {
  std::vector<Id> targets;
  db::Transaction transaction(db);
  if (!remove_override(db, id, targets)) return false;
  transaction.commit();
  work_for_a_moment(db, cache, targets);
  return true;
}

}  // namespace convwatch::server
