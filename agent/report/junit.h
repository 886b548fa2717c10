#pragma once

#include "agent/gate/assessment.h"

namespace convwatch::agent {

// A test suite for each run and a test case for each problem. A case fails exactly where the gate objects.
std::string junit_report(std::span<const JudgedRun> runs);

}  // namespace convwatch::agent
