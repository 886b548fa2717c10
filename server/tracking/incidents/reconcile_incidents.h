#pragma once

#include <cstdint>
#include <set>

#include "server/tracking/target_session.h"

namespace convwatch::server {

// Groups the findings around the ledger's builds again, and adds the incidents that this changes to the
// ledger. Incidents keep their ids as far as their findings stay together. Returns those that lost findings
// to others.
std::set<std::int64_t> regroup_incidents(TargetSession& session);

}  // namespace convwatch::server
