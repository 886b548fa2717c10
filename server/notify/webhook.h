#pragma once

#include <chrono>
#include <stop_token>
#include <string>

#include "server/store/messages/delivery_store.h"

namespace convwatch::server {

enum class WebhookFormat { json, slack };

// An address that the operator configured. It is a secret: name it by id() in logs and in the database.
class Webhook {
 public:
  struct Outcome {
    bool delivered = false;
    std::string error;
    std::chrono::seconds retry_after{0};  // what the receiver asked for
  };

  // Throws InputError unless `url` is http or https. Call it before other threads start.
  Webhook(std::string url, WebhookFormat format);

  const std::string& id() const { return id_; }

  // One attempt, which follows no redirect. `base_url` is the server's, for the link to the incident.
  Outcome send(const Delivery& delivery, const std::string& base_url, const std::stop_token& stop) const;

 private:
  std::string url_;
  WebhookFormat format_;
  std::string id_;
};

}  // namespace convwatch::server
