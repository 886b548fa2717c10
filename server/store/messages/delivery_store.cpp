#include "server/store/messages/delivery_store.h"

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
      SELECT n.id, n.event, n.incident, n.target, n.summary, n.created_at, o.failures
      FROM outbox o JOIN notifications n ON n.id = o.notification
      WHERE o.webhook = $1 AND o.due_at <= now() AND NOT EXISTS (
        SELECT FROM notifications earlier JOIN outbox waiting ON waiting.notification = earlier.id
        WHERE earlier.incident = n.incident AND earlier.id < n.id AND waiting.webhook = $1)
      ORDER BY o.notification LIMIT 1
      FOR UPDATE OF o SKIP LOCKED)",
                                 webhook);
  if (rows.empty()) return std::nullopt;
  const db::Row row = rows[0];
  return Delivery{
      .id = row.get<std::int64_t>(0),
      .notification = {.event = parse_enum<IncidentEvent>(row.get<std::string_view>(1), "event"),
                       .incident = row.get<std::int64_t>(2),
                       .target = row.get<std::string>(3),
                       .summary = row.get<std::string>(4)},
      .created = row.get<Timestamp>(5),
      .failures = row.get<int>(6),
  };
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
