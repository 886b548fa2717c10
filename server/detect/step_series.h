#pragma once

#include "protocol/step_key.h"
#include "server/detect/builds/timeline.h"

namespace convwatch::server {

// A few layers have no breadth to judge, and a whole find-db is no model.
inline bool has_step_time(const RunStamp& run) {
  return !run.partial && run.results >= 4 && run.results <= 20'000;
}

}  // namespace convwatch::server
