#pragma once

#include <string>

#include "protocol/run.h"

namespace convwatch {

// Where a result was measured, as far as its run does not tell. These fields travel among the result's
// unknown ones, which every release stores and writes back.
struct Origin {
  std::string device_id;  // the card, in place of environment.device_id
  std::string shared_id;  // equal results of one build that have the same are copies of one measurement
};

// A field that is no string counts as absent.
Origin origin_of(const Result& result);

// For a result that has none yet.
void add_origin(Result& result, const Origin& origin);

}  // namespace convwatch
