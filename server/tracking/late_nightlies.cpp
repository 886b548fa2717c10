#include "server/tracking/late_nightlies.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/detect/schedule.h"
#include "server/explain/phrases.h"
#include "server/store/columns.h"
#include "server/store/messages/outbox.h"
#include "server/tracking/reanalyse.h"

namespace convwatch::server {
namespace {

// Old builds that are backfilled sort behind the newest, so they do not pass for tonight's run.
constexpr std::string_view kSuites = R"(
  SELECT s.id, s.target, s.name, t.name, s.retired,
    ARRAY(SELECT received FROM runs WHERE suite = s.id AND build IS NOT NULL AND NOT partial
          ORDER BY build_date DESC, id DESC LIMIT 60),
    (SELECT max(opened_at) FROM incidents WHERE suite = s.id AND cause = 'late'),
    EXISTS (SELECT FROM incidents WHERE suite = s.id AND cause = 'late' AND state IN ('open', 'acknowledged'))
  FROM suites s JOIN targets t ON t.id = s.target
  WHERE coalesce(s.id = $1, true))";

struct Suite {
  std::int32_t id = 0;
  std::int32_t target = 0;
  std::string name;
  std::string target_name;
  bool retired = false;
  std::vector<Timestamp> arrivals;
  std::optional<Timestamp> last_missed;  // when the run of its newest late incident was due
  bool incident_open = false;

  bool silent_since_missed() const {
    return last_missed &&
           std::ranges::all_of(arrivals, [&](Timestamp arrival) { return arrival < *last_missed; });
  }

  bool needs_closing() const { return incident_open && (retired || !silent_since_missed()); }

  std::optional<Schedule> newly_late(Timestamp time) const {
    if (retired || incident_open || silent_since_missed()) return std::nullopt;
    const auto schedule = infer_schedule(arrivals);
    return schedule && time > schedule->late ? schedule : std::nullopt;
  }
};

std::vector<Suite> read_suites(db::Connection& db, std::optional<std::int32_t> only) {
  std::vector<Suite> suites;
  for (const db::Row& row : db.query(kSuites, only)) {
    Suite& s = suites.emplace_back();
    Columns(row).into(s.id, s.target, s.name, s.target_name, s.retired, s.arrivals, s.last_missed,
                      s.incident_open);
  }
  return suites;
}

std::string to_the_minute(Timestamp time) {
  return format_timestamp(std::chrono::floor<std::chrono::minutes>(time));
}

void open_incident(db::Connection& db, const Suite& suite, const Schedule& schedule) {
  const std::string summary =
      fmt::format("The nightly run of {} that was due at {} did not arrive; the last one came at {}.",
                  phrase::name(suite.name), to_the_minute(schedule.due), to_the_minute(schedule.last));
  const db::Rows added = db.query(
      "INSERT INTO incidents (target, suite, cause, state, confidence, summary, opened_at) "
      "VALUES ($1, $2, 'late', 'open', 'confirmed', $3, $4) RETURNING id",
      suite.target, suite.id, summary, schedule.due);
  enqueue_notification(db, {IncidentEvent::opened, added.value<std::int64_t>(), suite.target_name, summary});
}

void close_incidents(db::Connection& db, const Suite& suite) {
  for (const db::Row& row :
       db.query("UPDATE incidents SET state = 'fixed' WHERE suite = $1 AND cause = 'late' "
                "AND state IN ('open', 'acknowledged') RETURNING id, summary",
                suite.id)) {
    enqueue_notification(
        db, {IncidentEvent::fixed, row.get<std::int64_t>(0), suite.target_name, row.get<std::string>(1)});
  }
}

}  // namespace

void sweep_late_nightlies(db::Connection& db, Timestamp time) {
  for (const Suite& seen : read_suites(db, std::nullopt)) {
    if (!seen.needs_closing() && !seen.newly_late(time)) continue;
    db::Transaction transaction(db);
    lock_target(db, seen.target);
    // Another server, or a run, may have come first.
    for (const Suite& suite : read_suites(db, seen.id)) {
      if (suite.needs_closing()) close_incidents(db, suite);
      if (const auto schedule = suite.newly_late(time)) open_incident(db, suite, *schedule);
    }
    transaction.commit();
  }
}

}  // namespace convwatch::server
