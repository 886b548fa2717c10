#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "server/notify/webhook.h"
#include "server/store/db/pool.h"
#include "server/support/metrics.h"

namespace convwatch::server {

// Takes messages from the outbox to the webhooks. A message stays locked while it is sent, so two servers
// never both send it; it is repeated only if a server dies, or the answer is lost, after the receiver has
// taken it.
class Dispatcher {
 public:
  Dispatcher(std::vector<Webhook> webhooks, std::string base_url, db::Pool& pool, Metrics& metrics);

  // Has the outbox queue messages for these webhooks. Call it before the first run is taken, and then daily
  // or more.
  void announce();

  // Sends what is due, and stops at the first failure.
  void deliver(const Webhook& webhook, const std::stop_token& stop);

 private:
  std::vector<std::string> ids() const;
  bool deliver_one(const Webhook& webhook, const std::stop_token& stop);

  std::vector<Webhook> webhooks_;
  std::string base_url_;
  db::Pool& pool_;
  Metrics& metrics_;
};

}  // namespace convwatch::server
