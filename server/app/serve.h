#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "server/app/storage.h"
#include "server/http/listener.h"

namespace convwatch::server {

struct ServeOptions {
  ListenOptions listen;
  bool no_auth = false;
  bool private_reads = false;
  std::string public_url;
  std::vector<std::string> webhooks;
  std::vector<std::string> slack_webhooks;
  std::chrono::milliseconds check_period = std::chrono::minutes(1);
  std::chrono::seconds drain_time{25};
  std::optional<std::chrono::days> branch_age;  // at which untracked branches expire
  std::chrono::seconds message_wait = std::chrono::hours(2);
  std::chrono::seconds shard_timeout = std::chrono::hours(2);
};

// Serves until SIGTERM or SIGINT. Call it from the main thread, before any other exists.
void serve(const StorageOptions& storage, const ServeOptions& options);

}  // namespace convwatch::server
