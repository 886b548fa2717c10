#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/detect/thresholds.h"
#include "server/store/db/connection.h"

namespace convwatch::server {

struct StoredOverride : ThresholdOverride {
  std::int64_t id = 0;
};

// Oldest first, as thresholds_for() takes them.
std::vector<ThresholdOverride> load_overrides(db::Connection& db);
std::vector<StoredOverride> list_overrides(db::Connection& db);

// These two analyse every matching target again, each in a transaction of its own: call them outside one.
StoredOverride add_override(db::Connection& db, const ThresholdOverride& entry);
bool remove_override(db::Connection& db, std::int64_t id);  // false if there is none

}  // namespace convwatch::server
