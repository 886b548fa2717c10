#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/store/ids.h"

// Whoever writes to a target's rows holds its lock until the transaction ends.
namespace convwatch::server {

struct LockedTarget {
  Id id = 0;
  std::string name;
  std::int64_t revision = 0;  // changes with everything that a server may remember of the target
  std::int16_t rules = 0;     // the version that last placed its runs
  Timestamp now;              // the database's, as of this transaction
  std::vector<std::string> tracked_branches;  // globs
};

// Neither waits: both throw Busy if another transaction holds the lock, or the target is deleted. A name
// may be a former one that forwards.
LockedTarget lock_target(db::Connection& db, Id target);
LockedTarget lock_or_create_target(db::Connection& db, const std::string& name);

// Returns the new revision, which no earlier one equals.
std::int64_t renew_revision(db::Connection& db, Id target);

void mark_rules_current(db::Connection& db, Id target);

}  // namespace convwatch::server
