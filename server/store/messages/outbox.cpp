#include "server/store/messages/outbox.h"

namespace convwatch::server {

void enqueue_notification(db::Connection& db, const Notification& notification) {
  db.query(
      R"(
      WITH latest AS (SELECT event FROM notifications WHERE incident = $1 ORDER BY id DESC LIMIT 1),
      added AS (
        INSERT INTO notifications (incident, event, target, summary)
        SELECT $1, $2, $3, $4 WHERE $5 OR $2 <> coalesce((SELECT event FROM latest), $6)
        RETURNING id)
      INSERT INTO outbox (webhook, notification) SELECT webhooks.id, added.id FROM webhooks, added)",
      notification.incident, name_of(notification.event), notification.target, notification.summary,
      notification.occasion == Occasion::always,
      name_of(notification.occasion == Occasion::correction ? IncidentEvent::opened : IncidentEvent::fixed));
}

}  // namespace convwatch::server
