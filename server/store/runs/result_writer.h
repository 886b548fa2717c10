#pragma once

#include <functional>

#include "protocol/run.h"
#include "server/store/runs/dictionary.h"

namespace convwatch::server {

// Stores the results and candidates of a run, such that read_results gives equal ones back. `meanwhile`
// runs while PostgreSQL digests them, and must not use the connection.
void write_results(db::Connection& db, const RunStamp& stamp, const Run& run, const InternedResults& interned,
                   const std::function<void()>& meanwhile);

}  // namespace convwatch::server
