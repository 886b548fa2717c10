#pragma once

#include <string>

#include "protocol/run.h"
#include "server/detect/id.h"

namespace convwatch::server {

// A branch of a target that has a history: main, or one that is or was tracked.
struct Line {
  Id target = 0;
  std::string branch{kMainBranch};

  bool is_main() const { return branch == kMainBranch; }
};

}  // namespace convwatch::server
