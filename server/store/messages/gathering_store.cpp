#include "server/store/messages/gathering_store.h"

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kWaiting = R"(
  SELECT n.id, n.event, n.incident, n.target, n.summary, n.created_at, coalesce(told.event <> $2, false),
    coalesce(told.recovered, 0), coalesce(told.regained_ms, 0), coalesce(opening.message, 0),
    coalesce(opening.message = opening.id, false), floor(extract(epoch FROM now() - n.created_at))::bigint,
    coalesce((SELECT withdrawn OR (cause <> 'late' AND NOT EXISTS (
                SELECT FROM findings WHERE incident = i.id AND confirmed_at IS NOT NULL OFFSET 0))
              FROM incidents i WHERE id = n.incident), true)
  FROM notifications n
  LEFT JOIN LATERAL (SELECT * FROM notifications WHERE incident = n.incident AND message + 0 > 0
                     ORDER BY id DESC LIMIT 1) told ON true
  LEFT JOIN LATERAL (SELECT * FROM notifications WHERE incident = n.incident AND message + 0 > 0 AND event = $1
                     ORDER BY id DESC LIMIT 1) opening ON true
  WHERE n.message IS NULL ORDER BY n.id + 0)";

constexpr std::string_view kExpected = R"(
  SELECT EXISTS (
    SELECT FROM (
      SELECT r.suite, r.branch, r.shard FROM generate_series(1, 7) days
      CROSS JOIN LATERAL (
        SELECT suite, branch, shard FROM runs
        WHERE build IS NOT NULL AND (NOT partial OR shards IS NOT NULL) AND NOT retest
          AND received BETWEEN $1 - days * interval '1 day' - interval '8 hours'
                           AND $1 - days * interval '1 day' + $2 * interval '1 second' OFFSET 0) r
      GROUP BY 1, 2, 3 HAVING count(DISTINCT days) > 1
      EXCEPT
      SELECT suite, branch, shard FROM runs
      WHERE build IS NOT NULL AND received BETWEEN $1 - interval '12 hours' AND now() - interval '5 minutes') e
    CROSS JOIN LATERAL (SELECT * FROM suites WHERE id = e.suite OFFSET 0) u
    WHERE NOT holds_on(e.branch, u.retired, u.retired_on) AND (u.target = $3 OR NOT EXISTS (
      SELECT FROM incidents WHERE suite = u.id AND branch = e.branch AND cause = 'late' AND state <> 'fixed'
        AND opened_at > $1 - interval '7 days' OFFSET 0))))";

// `seen` holds the results of a layer on the incident's line, from a week before its fix on.
constexpr std::string_view kDissent = R"(
  SELECT EXISTS (
    SELECT FROM (SELECT f.series, b.date, f.branch FROM findings f JOIN builds b ON b.id = f.fixed_at
                 WHERE f.incident = $1 AND f.confirmed_at IS NOT NULL ORDER BY b.date DESC, f.id LIMIT 200) f
    WHERE (
      WITH seen AS (
        SELECT r.suite, r.date, x.status, x.solver FROM results x
        CROSS JOIN LATERAL (SELECT suite, (SELECT date FROM builds WHERE id = build) AS date FROM runs
                            WHERE id = x.run AND build IS NOT NULL AND branch = f.branch AND NOT excluded OFFSET 0) r
        WHERE x.series = f.series AND x.build_date >= f.date - interval '8 days')
      SELECT count(DISTINCT (status, solver)) > 1 AND bool_or(suite NOT IN (SELECT suite FROM seen WHERE date >= f.date))
      FROM seen WHERE date = (SELECT max(date) FROM seen WHERE date < f.date))))";

}  // namespace

std::vector<Waiting> claim_waiting(db::Connection& db) {
  if (!db.query("SELECT pg_try_advisory_xact_lock('notifications'::regclass::oid::integer, 0)").value<bool>())
    return {};
  std::vector<Waiting> all;
  for (const db::Row& row :
       db.query(kWaiting, name_of(IncidentEvent::opened), name_of(IncidentEvent::fixed))) {
    Waiting& waiting = all.emplace_back();
    Notification& notification = waiting.notification;
    Columns columns(row);
    columns.into(waiting.id);
    notification.event = columns.named<IncidentEvent>();
    columns.into(notification.incident, notification.target, notification.summary, waiting.created,
                 waiting.known_open, waiting.told.recovered, waiting.told.regained_ms,
                 waiting.opening_message, waiting.led_opening);
    waiting.age = std::chrono::seconds(columns.next<std::int64_t>());
    columns.into(waiting.withdrawn);
  }
  return all;
}

void drop_notification(db::Connection& db, std::int64_t id) {
  db.query("DELETE FROM outbox WHERE notification = $1", id);
  db.query("UPDATE notifications SET message = 0 WHERE id = $1", id);
}

void restate_notification(db::Connection& db, const Waiting& waiting, const Mending& mending) {
  db.query(
      "UPDATE notifications SET target = $2, summary = $3, recovered = $4, regained_ms = $5 WHERE id = $1",
      waiting.id, waiting.notification.target, waiting.notification.summary, mending.recovered,
      mending.regained_ms);
}

void seal_message(db::Connection& db, std::span<const std::int64_t> notifications,
                  const std::string& addition) {
  db.query(R"(
      WITH merged AS (DELETE FROM outbox WHERE notification = ANY($2) RETURNING webhook)
      INSERT INTO outbox (webhook, notification) SELECT DISTINCT webhook, $1 FROM merged ON CONFLICT DO NOTHING)",
           notifications.front(), notifications.subspan(1));
  db.query(
      "UPDATE notifications SET message = $1, addition = CASE WHEN id = $1 THEN $3 ELSE '' END WHERE id = "
      "ANY($2)",
      notifications.front(), notifications, addition);
}

bool has_run_within(db::Connection& db, std::chrono::seconds time) {
  return db
      .query(R"(SELECT EXISTS (SELECT FROM runs WHERE build IS NOT NULL
                               AND received BETWEEN now() - $1 * interval '1 second' AND clock_timestamp()))",
             std::int64_t{time.count()})
      .value<bool>();
}

bool expects_runs(db::Connection& db, Timestamp since, std::chrono::seconds within,
                  std::optional<Id> returning) {
  return db.query(kExpected, since, std::int64_t{within.count()}, returning).value<bool>();
}

bool awaits_dissenting_suite(db::Connection& db, std::int64_t incident) {
  return db.query(kDissent, incident).value<bool>();
}

}  // namespace convwatch::server
