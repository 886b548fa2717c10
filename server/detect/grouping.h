#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "server/detect/finding.h"

namespace convwatch::server {

// What the findings of an incident share. `late` is a nightly that did not arrive, and has no findings.
enum class Cause {
  solver_change,
  slowdown,
  correction,
  numerics,
  failure,
  missing,
  slow_pick,
  wrong_candidate,
  late
};

constexpr auto names_of(Cause) {
  return std::array{"solver_change", "slowdown",  "correction",      "numerics", "failure",
                    "missing",       "slow_pick", "wrong_candidate", "late"};
}

struct FindingGroup {
  Cause cause = Cause::slowdown;
  std::vector<std::size_t> members;  // indexes of the findings, ascending
};

// Splits the findings that began at one build of a target, fixed ones included, into incidents.
// Information joins none. Which findings end up together does not depend on their order.
// A cause can occur more than once: unrelated solver changes are separate incidents.
std::vector<FindingGroup> group_findings(std::span<const Finding> findings);

}  // namespace convwatch::server
