#include "server/notify/dispatcher.h"

#include <algorithm>

#include "server/support/log.h"

namespace convwatch::server {
namespace {

using namespace std::chrono_literals;

constexpr Metrics::Name kDeliveries{"convwatch_webhook_deliveries_total", "Attempts to deliver a message."};
constexpr std::chrono::seconds kLongestDelay = 15min;
constexpr auto kGiveUpAfter = 72h;

std::chrono::seconds retry_delay(int failures, std::chrono::seconds asked) {
  return std::min(std::max(std::chrono::seconds(1 << std::min(failures, 20)), asked), kLongestDelay);
}

}  // namespace

Dispatcher::Dispatcher(std::vector<Webhook> webhooks, std::string base_url, db::Pool& pool, Metrics& metrics)
    : webhooks_(std::move(webhooks)), base_url_(std::move(base_url)), pool_(pool), metrics_(metrics) {
  for (const char* outcome : {"delivered", "failed", "abandoned"})
    metrics_.count(kDeliveries, {{"outcome", outcome}}, 0);
  metrics_.add_gauge({"convwatch_webhook_pending", "Messages that this server's webhooks have yet to take."},
                     [this] {
                       const std::int64_t pending =
                           webhooks_.empty() ? 0 : count_pending_deliveries(*pool_.acquire(), ids());
                       return std::vector<Metrics::Sample>{{.value = static_cast<double>(pending)}};
                     });
}

std::vector<std::string> Dispatcher::ids() const {
  std::vector<std::string> ids(webhooks_.size());
  std::ranges::transform(webhooks_, ids.begin(), &Webhook::id);
  return ids;
}

void Dispatcher::announce() {
  register_webhooks(*pool_.acquire(), ids());
}

void Dispatcher::deliver(const Webhook& webhook, const std::stop_token& stop) {
  while (!stop.stop_requested() && deliver_one(webhook, stop)) {
  }
}

bool Dispatcher::deliver_one(const Webhook& webhook, const std::stop_token& stop) {
  const auto db = pool_.acquire();
  db::Transaction transaction(*db);
  const std::optional<Delivery> delivery = claim_delivery(*db, webhook.id());
  if (!delivery) return false;

  const Webhook::Outcome outcome = webhook.send(*delivery, base_url_, stop);
  const bool again = !outcome.delivered && now() - delivery->created < kGiveUpAfter;
  if (again) {
    postpone_delivery(*db, webhook.id(), delivery->id, retry_delay(delivery->failures, outcome.retry_after));
  } else {
    remove_delivery(*db, webhook.id(), delivery->id);
  }
  transaction.commit();

  const char* word = outcome.delivered ? "delivered" : (again ? "failed" : "abandoned");
  metrics_.count(kDeliveries, {{"outcome", word}});
  log(outcome.delivered ? LogLevel::info : LogLevel::warning, "webhook",
      {{"outcome", word},
       {"webhook", webhook.id()},
       {"event", name_of(delivery->notifications.front().event)},
       {"incident", delivery->notifications.front().incident},
       {"error", outcome.error}});
  return outcome.delivered;
}

}  // namespace convwatch::server
