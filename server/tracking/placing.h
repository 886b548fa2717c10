#pragma once

#include <optional>
#include <string>

#include "server/tracking/target_session.h"

// Keeps the stored builds of the session's branch, and the timeline, as place_runs() would have them.
namespace convwatch::server {

// Both return the date from which other runs have changed their build or their order, if any have.

// Finds or makes the build of a run that is about to be stored, and completes its stamp, whose suite and date
// must be set. An earlier run can change the places of later ones.
std::optional<Timestamp> place_new_run(TargetSession& session, RunStamp& run, const std::string& label);

// After an exclusion, or for new rules.
std::optional<Timestamp> place_again(TargetSession& session);

}  // namespace convwatch::server
