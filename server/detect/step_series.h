#pragma once

#include "protocol/step_key.h"
#include "server/detect/builds/timeline.h"

namespace convwatch::server {

// A few layers have no breadth to judge, and a whole find-db is no model.
inline bool is_model_sized(std::int64_t results) {
  return results >= 4 && results <= 20'000;
}

// Whether the run bears on its suite's step time. That of a shard is its set's, once that is complete.
inline bool has_step_time(const RunStamp& run) {
  return run.shard || (!run.partial && is_model_sized(run.results));
}

}  // namespace convwatch::server
