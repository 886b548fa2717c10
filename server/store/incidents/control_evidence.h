#pragma once

#include <cstdint>
#include <span>

#include "server/detect/incident_facts.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

// Gives each slowdown the control of the build that decided it, or else of the one that raised it. `findings`
// holds the layers' ids. That of a step time has the step's ratio as its own, and no time.
void add_controls(db::Connection& db, std::span<const std::int64_t> findings,
                  std::span<AffectedLayer> layers);

}  // namespace convwatch::server
