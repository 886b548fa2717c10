#pragma once

#include "server/tracking/views/assessment.h"

namespace convwatch::server {

// As assess(), but a shard of a complete set answers for the set, as one complete run under its own id.
std::vector<AssessedRun> assess_wholes(db::Connection& db, std::vector<RunRecord> runs);

}  // namespace convwatch::server
