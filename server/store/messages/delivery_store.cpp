#include "server/store/messages/delivery_store.h"

#include "server/store/columns.h"

namespace convwatch::server {

void register_webhooks(db::Connection& db, const std::vector<std::string>& webhooks) {
  db.query(R"(
      INSERT INTO webhooks (id) SELECT DISTINCT unnest($1) ORDER BY 1
      ON CONFLICT (id) DO UPDATE SET named_at = now())",
           webhooks);
  db.query("DELETE FROM webhooks WHERE named_at < now() - interval '7 days'");
}

std::optional<Delivery> claim_delivery(db::Connection& db, const std::string& webhook) {
  const db::Rows rows = db.query(R"(
      SELECT n.id, n.addition, n.created_at, o.failures,
             coalesce((SELECT branch FROM incidents WHERE id = n.incident), 'main')
      FROM outbox o JOIN notifications n ON n.id = o.notification
      WHERE o.webhook = $1 AND o.due_at <= now() AND n.message IS NOT NULL AND NOT EXISTS (
        SELECT FROM notifications own
        JOIN notifications earlier ON earlier.incident = own.incident AND earlier.id < own.id
        JOIN outbox waiting ON waiting.notification = earlier.message AND waiting.webhook = $1
        WHERE own.message = n.id OFFSET 0)
      ORDER BY o.notification LIMIT 1
      FOR UPDATE OF o SKIP LOCKED)",
                                 webhook);
  if (rows.empty()) return std::nullopt;
  Delivery delivery;
  Columns(rows[0]).into(delivery.id, delivery.addition, delivery.created, delivery.failures, delivery.branch);
  for (const db::Row& row : db.query(R"(
      SELECT event, incident, target, summary FROM notifications WHERE message = $1
      ORDER BY id <> message, target, id)",
                                     delivery.id)) {
    Columns columns(row);
    Notification& notification = delivery.notifications.emplace_back();
    notification.event = columns.named<IncidentEvent>();
    columns.into(notification.incident, notification.target, notification.summary);
  }
  return delivery;
}

void remove_delivery(db::Connection& db, const std::string& webhook, std::int64_t id) {
  db.query("DELETE FROM outbox WHERE webhook = $1 AND notification = $2", webhook, id);
}

void postpone_delivery(db::Connection& db, const std::string& webhook, std::int64_t id,
                       std::chrono::seconds delay) {
  db.query(R"(
      UPDATE outbox SET failures = failures + 1, due_at = clock_timestamp() + $3 * interval '1 second'
      WHERE webhook = $1 AND notification = $2)",
           webhook, id, std::int64_t{delay.count()});
}

std::int64_t count_pending_deliveries(db::Connection& db, const std::vector<std::string>& webhooks) {
  return db.query("SELECT count(*) FROM outbox WHERE webhook = ANY($1)", webhooks).value<std::int64_t>();
}

}  // namespace convwatch::server
