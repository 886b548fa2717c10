#include "server/app/serve.h"

#include <malloc.h>

#include <csignal>
#include <cstdlib>

#include "protocol/version.h"
#include "server/api/gateway.h"
#include "server/app/task_runner.h"
#include "server/notify/dispatcher.h"
#include "server/store/db/migrate.h"
#include "server/support/log.h"
#include "server/tracking/admin/deletion.h"
#include "server/tracking/incidents/late_nightlies.h"
#include "server/tracking/incidents/messages.h"
#include "server/tracking/target_memory.h"

namespace convwatch::server {
namespace {

using namespace std::chrono_literals;

// Holds SIGTERM and SIGINT back, in this thread and those it starts, until they are asked for.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  bool arrive_within_a_second() const {
    const timespec second{1, 0};
    return sigtimedwait(&signals_, nullptr, &second) > 0;
  }

 private:
  sigset_t signals_{};
};

// Any thread may handle an upload. With an arena each, every one of them would keep an upload's worth of
// memory.
void tune_allocator() {
  mallopt(M_ARENA_MAX, 2);
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

std::string checked_public_url(std::string url) {
  const bool web = url.starts_with("http://") || url.starts_with("https://");
  if (!url.empty() && (!web || url.ends_with("//") || url.find_first_of(" ?#|<>\"") != std::string::npos)) {
    throw InputError("--public-url: " + excerpt(url) +
                     " is not an address such as https://convwatch.example.org");
  }
  if (url.ends_with('/')) url.pop_back();
  return url;
}

std::vector<Webhook> webhooks_of(const ServeOptions& options) {
  std::vector<Webhook> webhooks;
  webhooks.reserve(options.webhooks.size() + options.slack_webhooks.size());
  for (const std::string& url : options.webhooks) webhooks.emplace_back(url, WebhookFormat::json);
  for (const std::string& url : options.slack_webhooks) webhooks.emplace_back(url, WebhookFormat::slack);
  return webhooks;
}

// The parts of a running server, in the order in which they need each other.
class Server {
 public:
  Server(const StorageOptions& storage, const ServeOptions& options, Listener& listener)
      : options_(options),
        listener_(listener),
        addresses_{listener.url(), checked_public_url(options.public_url)},
        webhooks_(webhooks_of(options)),
        storage_(storage, Storage::Use::serve),
        pool_(storage_.url()),
        services_{pool_, cache_, metrics_, {}, {!options.no_auth, options.private_reads}},
        gateway_(services_, addresses_),
        dispatcher_(webhooks_, addresses_.public_url.empty() ? addresses_.own : addresses_.public_url, pool_,
                    metrics_) {}

  // Requests must end before what they use is destroyed, also when run() throws.
  ~Server() {
    const auto deadline = std::chrono::steady_clock::now() + options_.drain_time;
    tasks_.request_stop();
    if (listener_.stop(options_.drain_time) && tasks_.wait_until(deadline)) return;
    log(LogLevel::warning, "stopping with work unfinished; a run is stored whole or not at all");
    storage_.stop();
    std::_Exit(std::uncaught_exceptions() > 0 ? EXIT_FAILURE : EXIT_SUCCESS);
  }

  void run(const StopSignals& signals) {
    bool open = try_open();
    listener_.start(gateway_);
    log(LogLevel::info, "listening",
        {{"url", addresses_.own}, {"version", version()}, {"auth", options_.no_auth ? "none" : "tokens"}});
    while (!signals.arrive_within_a_second()) {
      try {
        storage_.keep_running();
      } catch (const std::exception& error) {
        log(LogLevel::error, "cannot start PostgreSQL", {{"error", error.what()}});
      }
      if (!open) open = try_open();
    }
    log(LogLevel::info, "stopping");
  }

 private:
  // False while the database is away. One that is there but refuses the server is a mistake to report.
  bool try_open() {
    const bool was_there = db::accepts_sessions(storage_.url());
    try {
      for (const std::string& name : db::migrate(*pool_.acquire()))
        log(LogLevel::info, "migrated", {{"file", name}});
      dispatcher_.announce();
    } catch (const db::Unavailable& error) {
      if (was_there && db::accepts_sessions(storage_.url())) throw;
      log(LogLevel::warning, "waiting for the database", {{"error", error.what()}});
      return false;
    }
    gateway_.open();
    start_tasks();
    return true;
  }

  void start_tasks() {
    for (const PeriodicTask& task : services_.tasks) {
      tasks_.start(task.name, task.period, task.run);
    }
    if (const auto age = options_.branch_age) {
      tasks_.start("expiry", options_.check_period, [this, age](const std::stop_token& stop) {
        expire_branches(*pool_.acquire(), *age, stop);
      });
    }
    tasks_.start("late nightlies", options_.check_period, [this](const std::stop_token&) {
      sweep_late_nightlies(*pool_.acquire(), now(), options_.shard_timeout);
    });
    tasks_.start("gather messages", 1s, [this](const std::stop_token&) {
      gather_messages(*pool_.acquire(), options_.message_wait);
    });
    tasks_.start("announce webhooks", 1h, [this](const std::stop_token&) { dispatcher_.announce(); });
    for (const Webhook& webhook : webhooks_) {
      tasks_.start(webhook.id(), 500ms,
                   [this, &webhook](const std::stop_token& stop) { dispatcher_.deliver(webhook, stop); });
    }
  }

  const ServeOptions& options_;
  Listener& listener_;
  ServerAddresses addresses_;
  std::vector<Webhook> webhooks_;
  Storage storage_;
  db::Pool pool_;
  MemoryCache cache_;
  Metrics metrics_;
  Services services_;
  Gateway gateway_;
  Dispatcher dispatcher_;
  TaskRunner tasks_;
};

}  // namespace

void serve(const StorageOptions& storage, const ServeOptions& options) {
  const StopSignals signals;
  tune_allocator();
  ListenOptions listen = options.listen;
  listen.loopback_only = options.no_auth;
  Listener listener(listen);
  Server(storage, options, listener).run(signals);
  log(LogLevel::info, "stopped");
}

}  // namespace convwatch::server
