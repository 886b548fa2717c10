#pragma once

#include "agent/gate/judgement.h"

namespace convwatch::agent {

struct JudgedRun {
  Run run;
  std::optional<Judgement> judgement;
  std::vector<Objection> objections;
};

// A test suite for each run and a test case for each problem. A case fails exactly where the gate objects.
std::string junit_report(std::span<const JudgedRun> runs);

}  // namespace convwatch::agent
