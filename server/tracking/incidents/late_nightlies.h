#pragma once

#include "protocol/timestamp.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

// Opens an incident for each suite whose nightly is overdue, or that has lacked a shard for `shard_timeout`,
// and closes those whose suite has run again or was retired. Call it outside a transaction; several servers
// may do so at once.
void sweep_late_nightlies(db::Connection& db, Timestamp time, std::chrono::seconds shard_timeout);

}  // namespace convwatch::server
