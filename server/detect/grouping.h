#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "server/detect/builds/timeline.h"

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
  BuildId first_bad = 0;
};

// Splits the findings that began at one build of a target, fixed ones included, into incidents.
// Information joins none. Which findings end up together does not depend on their order.
// A cause can occur more than once: unrelated solver changes are separate incidents.
std::vector<FindingGroup> group_findings(std::span<const Finding> findings);

// How much later than its incident a finding may begin.
inline constexpr std::chrono::days kJoiningTime{7};

// The same for the findings of several builds. A suite that did not run at the first bad build, or ran on a
// card that left the question open, shows the same event later: its findings join the earlier ones.
std::vector<FindingGroup> group_findings(std::span<const Finding> findings, const Timeline& timeline);

}  // namespace convwatch::server
