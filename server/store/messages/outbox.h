#pragma once

#include <cstdint>
#include <string>

#include "protocol/enum_names.h"
#include "server/detect/mending.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

enum class IncidentEvent { opened, fixed, improved };

constexpr auto names_of(IncidentEvent) {
  return std::array{"incident.opened", "incident.fixed", "incident.improved"};
}

// When `opened` or `fixed` is worth sending, by what was last said of the incident.
enum class Occasion {
  change,     // it was the other; `fixed` needs an `opened`
  always,     // the incident has opened again after a ruling
  correction  // it was `fixed`, which no longer holds
};

struct Notification {
  IncidentEvent event = IncidentEvent::opened;
  std::int64_t incident = 0;
  std::string target;
  std::string summary;  // one sentence
  Occasion occasion = Occasion::change;
};

// Both queue a notification for every webhook, where it waits to be gathered into a message. Call them inside
// the transaction that changes the incident, so that both happen or neither.

void enqueue_notification(db::Connection& db, const Notification& notification);

// For an incident that is not over: queues `improved` if people know of it and is_partial_fix().
void enqueue_improvement(db::Connection& db, std::int64_t incident, const std::string& target);

Mending read_mending(db::Connection& db, std::int64_t incident);

}  // namespace convwatch::server
