#pragma once

#include <span>
#include <vector>

#include "server/detect/fold.h"
#include "server/store/ids.h"

// Saved folds, which spare a replay the whole history. Losing them costs only time.
namespace convwatch::server {

// For those of the series that have one, the latest that has seen no build from `date` on.
std::vector<Checkpoint> checkpoints_before(db::Connection& db, std::span<const Id> series, Timestamp date);

// Deletes all that are later than those.
void drop_checkpoints_from(db::Connection& db, std::span<const Id> series, Timestamp date);

void save_checkpoints(db::Connection& db, std::span<const Checkpoint> checkpoints, const Timeline& timeline);

}  // namespace convwatch::server
