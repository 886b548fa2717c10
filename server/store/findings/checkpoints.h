#pragma once

#include "server/tracking/fold.h"

// Saved folds, which spare a replay the whole history. Losing them costs only time.
namespace convwatch::server {

struct Checkpoint {
  BuildKey next;  // the fold has seen every build before this one, and no other
  Fold fold;
};

// The latest checkpoint that has not seen `build`; the start of history if there is none that this release
// reads.
Checkpoint checkpoint_before(db::Connection& db, Id target, const Dictionary& dictionary,
                             const BuildKey& build);

void save_checkpoint(db::Connection& db, Id target, const BuildKey& next, Fold& fold);

// Deletes those that have seen `build`.
void drop_checkpoints_after(db::Connection& db, Id target, const BuildKey& build);

}  // namespace convwatch::server
