#pragma once

#include "agent/gate/assessment.h"

namespace convwatch::agent {

// A test suite for each run and a test case for each problem. A case fails exactly where the gate objects.
// With `require_baseline`, a run that lacks one has a case in error. `gaps`, work that was left undone, are
// one too.
std::string junit_report(std::span<const JudgedRun> runs, bool require_baseline = false,
                         std::span<const std::string> gaps = {});

}  // namespace convwatch::agent
