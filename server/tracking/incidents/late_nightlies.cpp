#include "server/tracking/incidents/late_nightlies.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "server/detect/ruling.h"
#include "server/explain/phrases.h"
#include "server/store/incidents/late_store.h"
#include "server/store/messages/outbox.h"
#include "server/store/targets/target_lock.h"
#include "server/support/busy.h"

namespace convwatch::server {
namespace {

// Shares of its grace after which a suite is late: by itself, or together with one that is. A node's suites
// fall due over hours, and its death is one event.
constexpr double kAlone = 1;
constexpr double kWithOwnTarget = 1.0 / 3;
constexpr double kWithOtherTarget = 0.95;

struct Overdue {
  Timestamp due;
  double grace_used = 0;
  std::string summary;
};

struct Action {
  bool close = false;
  std::optional<Overdue> overdue;  // and no incident or ruling covers it

  bool opens(double share) const { return overdue && overdue->grace_used > share; }
};

// A ruling covers the silence that the person saw: a false alarm until one more run is missed, and an
// accepted one until it has doubled.
bool is_covered(const LateIncident& late, const Schedule& schedule, Timestamp time) {
  if (!dismisses(late.state)) return false;
  const Timestamp::duration seen = late.seen_silence.value_or(std::chrono::seconds(0));
  const Timestamp::duration period = schedule.due - schedule.last;
  return time - schedule.last <
         seen + (late.state == FindingState::accepted ? std::max(seen, period) : period);
}

std::string to_the_minute(Timestamp time) {
  return format_timestamp(std::chrono::floor<std::chrono::minutes>(time));
}

std::string suite_name(const SuiteArrivals& suite) {
  return phrase::name(suite.name) + (suite.branch == kMainBranch ? "" : " on " + phrase::name(suite.branch));
}

Overdue late_run(const SuiteArrivals& suite, const Schedule& schedule, Timestamp time) {
  return {schedule.due, std::chrono::duration<double>(time - schedule.due) / (schedule.late - schedule.due),
          fmt::format("The nightly run of {} that was due at {} did not arrive; the last one came at {}.",
                      suite_name(suite), to_the_minute(schedule.due), to_the_minute(schedule.last))};
}

Overdue late_shards(const SuiteArrivals& suite, const OpenSet& set, Timestamp time,
                    std::chrono::seconds timeout) {
  std::vector<std::string> names;
  names.reserve(set.missing.size());
  for (const Shard& shard : set.missing) {
    names.push_back(shard.index > 0 ? shard.name()
                                    : fmt::format("{0} (or {1}/{1})", shard.name(), shard.count));
  }
  return {
      set.received, std::chrono::duration<double>(time - set.received) / timeout,
      fmt::format("Shard{} {} of {} in build {} did not arrive, so some layers were not checked; the last of "
                  "the others came at {}.",
                  names.size() == 1 ? "" : "s", phrase::list(names), suite_name(suite),
                  phrase::name(set.label), to_the_minute(set.received))};
}

Action action_for(const SuiteArrivals& suite, Timestamp time, std::chrono::seconds shard_timeout) {
  const Arrivals merged = merge_shards(suite.runs);
  const std::vector<Timestamp> arrivals = timely_arrivals(merged.complete);
  const std::optional<LateIncident>& late = suite.latest;
  // An older build that is completed meanwhile does not make up for a newer one's shards.
  const bool still_silent = late && (arrivals.empty() || arrivals.back() < late->due ||
                                     (!merged.open.empty() && merged.open.front().received <= late->due));
  const bool is_open = late && is_unresolved(late->state);
  Action action{.close = is_open && (suite.retired || !still_silent)};
  if (suite.retired || (is_open && !action.close)) return action;
  const std::optional<Schedule> schedule = infer_schedule(arrivals);
  if (schedule && still_silent && is_covered(*late, *schedule, time)) return action;

  const auto is_news = [&](const OpenSet& set) {
    return !still_silent || !dismisses(late->state) || set.received > late->due;
  };
  if (const auto set = std::ranges::find_if(merged.open, is_news); set != merged.open.end()) {
    action.overdue = late_shards(suite, *set, time, shard_timeout);
  } else if (schedule && time > schedule->due) {
    action.overdue = late_run(suite, *schedule, time);
  }
  return action;
}

// In one transaction, so that the notifications are gathered together.
void sweep_target(db::Connection& db, Id id, Timestamp time, std::chrono::seconds shard_timeout,
                  double share) {
  db::Transaction transaction(db);
  const LockedTarget target = lock_target(db, id);
  // Another server, or a run, may have come first.
  for (const SuiteArrivals& suite : read_arrivals(db, id)) {
    const Action action = action_for(suite, time, shard_timeout);
    if (action.close && suite.latest) {
      close_late_incident(db, suite.latest->id);
      enqueue_notification(db, {IncidentEvent::fixed, suite.latest->id, target.name, suite.latest->summary});
    }
    if (!action.overdue || !action.opens(share)) continue;
    const std::int64_t incident =
        insert_late_incident(db, suite, action.overdue->due, action.overdue->summary);
    enqueue_notification(db, {IncidentEvent::opened, incident, target.name, action.overdue->summary});
  }
  transaction.commit();
}

}  // namespace

void sweep_late_nightlies(db::Connection& db, Timestamp time, std::chrono::seconds shard_timeout) {
  std::map<Id, std::vector<Action>> by_target;
  for (const SuiteArrivals& suite : read_arrivals(db, std::nullopt))
    by_target[suite.target].push_back(action_for(suite, time, shard_timeout));
  const auto has_late = [](const auto& target) {
    return std::ranges::any_of(target.second, [](const Action& action) { return action.opens(kAlone); });
  };
  const double others = std::ranges::any_of(by_target, has_late) ? kWithOtherTarget : kAlone;
  for (const auto& target : by_target) {
    const double share = has_late(target) ? kWithOwnTarget : others;
    const auto acts = [&](const Action& action) { return action.close || action.opens(share); };
    try {
      if (std::ranges::any_of(target.second, acts))
        sweep_target(db, target.first, time, shard_timeout, share);
    } catch (const Busy&) {
      continue;  // until the next sweep
    }
  }
}

}  // namespace convwatch::server
