#pragma once

#include <cstdint>
#include <string>

#include "protocol/enum_names.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

enum class IncidentEvent { opened, fixed };

constexpr auto names_of(IncidentEvent) {
  return std::array{"incident.opened", "incident.fixed"};
}

// When a message is worth sending, by the incident's latest one.
enum class Occasion {
  change,     // it was the other event; `fixed` needs an `opened`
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

// Queues a message for every webhook. Call it inside the transaction that opens or fixes the incident, so
// that both happen or neither.
void enqueue_notification(db::Connection& db, const Notification& notification);

}  // namespace convwatch::server
