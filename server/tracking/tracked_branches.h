#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/tracking/target_session.h"

// Which branches have a history, and how one history bears on another.
namespace convwatch::server {

// The history of the session's branch has changed from a date on, and is settled. Judges and settles the
// branches that began later, since they may inherit the change.
void pass_on_to_later_branches(TargetSession& session, Timestamp from);

struct BranchSettings {
  std::optional<std::vector<std::string>> tracked;  // globs
  std::optional<std::string> default_branch;        // empty to leave the choice to the server
};

// Changes what is given. The stored runs of a branch that is now tracked become
// its history; one that no longer is keeps all it has. Throws InputError for a default branch that
// is not tracked.
void set_branches(TargetSession& session, const BranchSettings& settings);

}  // namespace convwatch::server
