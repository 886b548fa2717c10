#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "protocol/run.h"
#include "server/detect/builds/timeline.h"
#include "server/store/ids.h"
#include "server/store/line.h"

// Builds, and which runs they have.
namespace convwatch::server {

Timeline load_timeline(db::Connection& db, const Line& line);

Id insert_build(db::Connection& db, Id target, std::string_view branch, Timestamp date,
                std::string_view label);
void set_build_date(db::Connection& db, Id build, Timestamp date);

// Stores the runs' `build`, `placed` and `retest`.
void move_runs(db::Connection& db, std::span<const RunStamp> runs);

// The build of an untracked branch that a run belongs to, which is made if there is none. A label there
// may be no more than the branch's name, so the commit has to match too, and a complete run does not join
// one of its suite that tested another library. `stamp` gives the suite and the date.
BuildKey find_or_add_branch_build(db::Connection& db, Id target, const Run& run, const RunStamp& stamp);

// Those that are not excluded.
std::vector<RunStamp> branch_runs(db::Connection& db, Id build);

}  // namespace convwatch::server
