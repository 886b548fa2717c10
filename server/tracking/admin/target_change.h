#pragma once

#include <optional>
#include <string>

#include "server/tracking/tracked_branches.h"

namespace convwatch::server {

struct TargetChange {
  BranchSettings branches;
  std::optional<std::string> name;
  bool forward = true;  // whether the target's former names, this one too, go on leading to it
};

enum class ChangeOutcome {
  changed,
  no_target,
  name_taken,
  name_forwards,  // to another target
};

// All of it or nothing, in a transaction of its own. Throws as set_branches() does, and Busy.
ChangeOutcome change_target(db::Connection& db, MemoryCache& cache, const std::string& target,
                            const TargetChange& change);

}  // namespace convwatch::server
