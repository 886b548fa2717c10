#pragma once

#include <string>

#include "protocol/run.h"

namespace convwatch::agent {

// A solver whose plan for a problem has to be compiled.
struct Compilation {
  std::string problem;  // a key
  Solver solver;
};

}  // namespace convwatch::agent
