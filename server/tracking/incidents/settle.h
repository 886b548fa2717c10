#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/tracking/target_session.h"

namespace convwatch::server {

// Which changes the webhooks hear of.
enum class Announce {
  all,
  corrections,  // of what they were told; for changes that bring no new evidence
  nothing,
};

// Brings the incidents into line with the findings that the ledger says have changed, and queues messages.
void settle(TargetSession& session, Announce announce);

// The same for an incident that has been ruled on, under its target's lock.
void settle_ruling(db::Connection& db, const std::string& target, std::int64_t incident);

// A summary takes a whole build's results to write, and each run of a night may change it. So it is stored
// only when it is sent or the target is at rest, and until then readers write it for themselves. Nothing for
// an incident without findings.
std::optional<std::string> write_summary(db::Connection& db, std::int64_t incident);

}  // namespace convwatch::server
