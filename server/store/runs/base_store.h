#pragma once

#include <optional>

#include "server/detect/builds/base.h"
#include "server/store/line.h"
#include "server/store/runs/run_store.h"

// The builds that branches started from.
namespace convwatch::server {

// Of a run on an untracked branch.
Base find_base(db::Connection& db, const RunRecord& run);

void save_base(db::Connection& db, Id run, std::optional<Id> build);

// Of a tracked branch: the base of its first build, among the builds before that.
Base find_fork(db::Connection& db, const Line& line);

}  // namespace convwatch::server
