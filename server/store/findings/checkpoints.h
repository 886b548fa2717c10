#pragma once

#include <span>
#include <vector>

#include "server/detect/fold.h"
#include "server/store/ids.h"

// Saved folds, which spare a replay the whole history. Losing them costs only time. A checkpoint
// serves every branch whose history holds its build.
namespace convwatch::server {

// For those of the series that have one, the latest that has seen no build from `date` on.
std::vector<Checkpoint> checkpoints_before(db::Connection& db, std::span<const Id> series,
                                           const Timeline& timeline, Timestamp date);

// Deletes all of the branch's own that are later than those.
void drop_checkpoints_from(db::Connection& db, std::span<const Id> series, std::string_view branch,
                           Timestamp date);

// Those at the timeline's own builds.
void save_checkpoints(db::Connection& db, std::span<const Checkpoint> checkpoints, const Timeline& timeline);

}  // namespace convwatch::server
