#include "server/tracking/incidents/late_nightlies.h"

#include <fmt/core.h>

#include "server/detect/ruling.h"
#include "server/explain/phrases.h"
#include "server/store/incidents/late_store.h"
#include "server/store/messages/outbox.h"
#include "server/store/targets/target_lock.h"
#include "server/support/busy.h"

namespace convwatch::server {
namespace {

struct Action {
  bool close = false;
  std::optional<Schedule> open;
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

Action action_for(const SuiteArrivals& suite, Timestamp time) {
  const std::vector<Timestamp> arrivals = timely_arrivals(suite.runs);
  const std::optional<LateIncident>& late = suite.latest;
  const bool still_silent = late && (arrivals.empty() || arrivals.back() < late->due);
  const bool is_open =
      late && (late->state == FindingState::open || late->state == FindingState::acknowledged);
  Action action{.close = is_open && (suite.retired || !still_silent)};
  if (suite.retired || (is_open && !action.close)) return action;
  const std::optional<Schedule> schedule = infer_schedule(arrivals);
  if (schedule && time > schedule->late && !(still_silent && is_covered(*late, *schedule, time)))
    action.open = schedule;
  return action;
}

std::string to_the_minute(Timestamp time) {
  return format_timestamp(std::chrono::floor<std::chrono::minutes>(time));
}

void act(db::Connection& db, const SuiteArrivals& suite, const std::string& target, const Action& action) {
  if (action.close) {
    close_late_incident(db, suite.latest->id);
    enqueue_notification(db, {IncidentEvent::fixed, suite.latest->id, target, suite.latest->summary});
  }
  if (!action.open) return;
  const std::string summary = fmt::format(
      "The nightly run of {}{} that was due at {} did not arrive; the last one came at {}.",
      phrase::name(suite.name), suite.branch == kMainBranch ? "" : " on " + phrase::name(suite.branch),
      to_the_minute(action.open->due), to_the_minute(action.open->last));
  enqueue_notification(db, {IncidentEvent::opened, insert_late_incident(db, suite, action.open->due, summary),
                            target, summary});
}

}  // namespace

void sweep_late_nightlies(db::Connection& db, Timestamp time) {
  for (const SuiteArrivals& seen : read_arrivals(db, std::nullopt)) {
    if (const Action action = action_for(seen, time); !action.close && !action.open) continue;
    try {
      db::Transaction transaction(db);
      const LockedTarget target = lock_target(db, seen.target);
      // Another server, or a run, may have come first.
      for (const SuiteArrivals& suite : read_arrivals(db, seen.id))
        act(db, suite, target.name, action_for(suite, time));
      transaction.commit();
    } catch (const Busy&) {
      continue;  // until the next sweep
    }
  }
}

}  // namespace convwatch::server
