#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "server/store/messages/outbox.h"

// The sending end of the outbox. A webhook is known here by a digest, since its address is a secret.
namespace convwatch::server {

struct Delivery {
  std::int64_t id = 0;                      // of the notification that leads it
  std::vector<Notification> notifications;  // that one first
  std::string addition;                     // to its summary
  std::string branch;
  Timestamp created;
  int failures = 0;
};

// Has messages queued for these webhooks from now on, and forgets those that no server has named for a week.
void register_webhooks(db::Connection& db, const std::vector<std::string>& webhooks);

// The oldest message that is due and follows no undelivered one about its incidents. It is locked, and hidden
// from other servers, until the caller's transaction ends.
std::optional<Delivery> claim_delivery(db::Connection& db, const std::string& webhook);

void remove_delivery(db::Connection& db, const std::string& webhook, std::int64_t id);
void postpone_delivery(db::Connection& db, const std::string& webhook, std::int64_t id,
                       std::chrono::seconds delay);

std::int64_t count_pending_deliveries(db::Connection& db, const std::vector<std::string>& webhooks);

}  // namespace convwatch::server
