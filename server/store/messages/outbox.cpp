#include "server/store/messages/outbox.h"

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kMending = R"(
  SELECT count(*) FILTER (WHERE fixed_at IS NOT NULL AND is_layer),
    least(1e300, greatest(-1e300, coalesce(sum(after_time_ms::numeric - present_ms) FILTER (WHERE is_slow), 0)))::float8,
    count(*) FILTER (WHERE fixed_at IS NULL AND is_layer),
    least(1e300, coalesce(sum(present_ms - before_time_ms::numeric) FILTER (WHERE is_slow), 0))::float8
  FROM (
    SELECT *, kind <> 'broad_slowdown' AS is_layer, kind IN ('slowdown', 'slow_pick', 'broad_slowdown') AS is_slow,
      (CASE WHEN fixed_at IS NOT NULL THEN before_time_ms ELSE coalesce(now_time_ms, after_time_ms) END)::numeric
        AS present_ms
    FROM findings WHERE incident = $1 AND confirmed_at IS NOT NULL) f)";

struct Latest {
  bool open = false;
  Mending mending;
};

std::optional<Latest> read_latest(db::Connection& db, std::int64_t incident) {
  const db::Rows rows = db.query(R"(
      SELECT event <> $2, recovered, regained_ms FROM notifications
      WHERE incident = $1 AND message IS DISTINCT FROM 0 ORDER BY id DESC LIMIT 1)",
                                 incident, name_of(IncidentEvent::fixed));
  if (rows.empty()) return std::nullopt;
  Latest latest;
  Columns(rows[0]).into(latest.open, latest.mending.recovered, latest.mending.regained_ms);
  return latest;
}

void insert(db::Connection& db, const Notification& notification, const Mending& mending) {
  db.query(R"(
      WITH added AS (
        INSERT INTO notifications (incident, event, target, summary, recovered, regained_ms)
        VALUES ($1, $2, $3, $4, $5, $6) RETURNING id)
      INSERT INTO outbox (webhook, notification) SELECT webhooks.id, added.id FROM webhooks, added)",
           notification.incident, name_of(notification.event), notification.target, notification.summary,
           mending.recovered, mending.regained_ms);
}

}  // namespace

void enqueue_notification(db::Connection& db, const Notification& notification) {
  const std::optional<Latest> latest = read_latest(db, notification.incident);
  const bool was_open = latest ? latest->open : notification.occasion == Occasion::correction;
  if (notification.occasion == Occasion::always || was_open != (notification.event == IncidentEvent::opened))
    insert(db, notification, read_mending(db, notification.incident));
}

void enqueue_improvement(db::Connection& db, std::int64_t incident, const std::string& target) {
  const std::optional<Latest> latest = read_latest(db, incident);
  if (!latest || !latest->open) return;
  if (const Mending now = read_mending(db, incident); is_partial_fix(latest->mending, now))
    insert(db, {.event = IncidentEvent::improved, .incident = incident, .target = target}, now);
}

Mending read_mending(db::Connection& db, std::int64_t incident) {
  Mending mending;
  const db::Rows rows = db.query(kMending, incident);
  Columns(rows[0]).into(mending.recovered, mending.regained_ms, mending.standing, mending.lost_ms);
  return mending;
}

}  // namespace convwatch::server
