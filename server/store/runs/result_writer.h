#pragma once

#include "protocol/run.h"
#include "server/store/runs/dictionary.h"

namespace convwatch::server {

// Stores the results and candidates of a run, such that read_results gives equal ones back.
void write_results(db::Connection& db, const RunStamp& stamp, const Run& run,
                   const InternedResults& interned);

}  // namespace convwatch::server
