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

struct Notification {
  IncidentEvent event = IncidentEvent::opened;
  std::int64_t incident = 0;
  std::string target;
  std::string summary;  // one sentence
  bool again = false;   // it had been ruled on, and has opened again
};

// Queues a message for every webhook. Call it inside the transaction that opens or fixes the incident, so
// that both happen or neither. Repeating an incident's latest event does nothing unless `again`, nor does
// `fixed` without `opened`.
void enqueue_notification(db::Connection& db, const Notification& notification);

}  // namespace convwatch::server
