#pragma once

#include <cstdint>
#include <vector>

#include "protocol/comparison.h"
#include "protocol/run.h"
#include "server/store/ids.h"

namespace convwatch::server {

// The results at positions `first` to `first + count - 1` of a run, as they were submitted.
std::vector<Result> read_results(db::Connection& db, Id run, std::int32_t first, std::int32_t count);

// All results of a run in brief, in its order.
std::vector<ResultSummary> read_summaries(db::Connection& db, Id run);

}  // namespace convwatch::server
