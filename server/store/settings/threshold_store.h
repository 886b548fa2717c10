#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/detect/thresholds.h"
#include "server/store/ids.h"

namespace convwatch::server {

struct StoredOverride : ThresholdOverride {
  std::int64_t id = 0;
};

// Oldest first, as thresholds_for() takes them.
std::vector<ThresholdOverride> load_overrides(db::Connection& db);
std::vector<StoredOverride> list_overrides(db::Connection& db);

// Findings depend on the thresholds, so these two also request the reanalysis of what matches. They need a
// transaction, and give the targets concerned in `targets`.
StoredOverride add_override(db::Connection& db, const ThresholdOverride& entry, std::vector<Id>& targets);
bool remove_override(db::Connection& db, std::int64_t id,
                     std::vector<Id>& targets);  // false if there is none

}  // namespace convwatch::server
