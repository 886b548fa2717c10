#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/ids.h"
#include "server/store/messages/outbox.h"

// The notifications that wait to become messages, and what they wait for. Times are the database's.
namespace convwatch::server {

struct Waiting {
  std::int64_t id = 0;
  Notification notification;
  Timestamp created;
  std::chrono::seconds age{0};
  bool withdrawn = false;  // its incident is, or has no finding that was ever confirmed

  // Of the messages that its incident has been in.
  bool known_open = false;
  Mending told;
  std::int64_t opening_message = 0;  // the last that opened it; 0 for none
  bool led_opening = false;
};

// Oldest first. Nothing while another transaction has them: they are the caller's until its own ends.
std::vector<Waiting> claim_waiting(db::Connection& db);

void drop_notification(db::Connection& db, std::int64_t id);

// Stores a notification as it is to be sent.
void restate_notification(db::Connection& db, const Waiting& waiting, const Mending& mending);

// Makes one message of the notifications, which the first leads, and lets it be delivered.
void seal_message(db::Connection& db, std::span<const std::int64_t> notifications,
                  const std::string& addition);

// Whether any run with a history has arrived this recently.
bool has_run_within(db::Connection& db, std::chrono::seconds time);

// Whether a suite or a shard that has often come by this time of day has not come in the night of `since`, or
// so recently that its reruns may follow. Those that are known to be late count only on target `returning`.
bool expects_runs(db::Connection& db, Timestamp since, std::chrono::seconds within,
                  std::optional<Id> returning);

// Whether a finding of the incident looks fixed before all suites have run its layer again, although they
// disagreed about its solver or status the time before.
bool awaits_dissenting_suite(db::Connection& db, std::int64_t incident);

}  // namespace convwatch::server
