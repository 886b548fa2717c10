#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "protocol/run.h"

namespace convwatch::server {

// Stored by number in a series' state: only append.
enum class FindingKind {
  slowdown,
  wrong_result,
  accuracy_loss,
  failure,
  missing,
  speedup,
  solver_change,
  slow_pick,        // picked time over best correct time has grown
  wrong_candidate,  // a solver that was not picked gives a wrong result
  corrected         // was never correct and now is, but slower than the wrong result in `before`
};
enum class Confidence { suspected, confirmed };
enum class FindingState { open, acknowledged, accepted, false_alarm, fixed };

// How a slowdown came about. Stored by number in a series' state: only append.
enum class Onset {
  step,
  creep,      // many small steps
  correction  // the result has just become correct again; `before` is the last correct one
};

constexpr auto names_of(FindingKind) {
  return std::array{"slowdown", "wrong_result",  "accuracy_loss", "failure",         "missing",
                    "speedup",  "solver_change", "slow_pick",     "wrong_candidate", "corrected"};
}
constexpr auto names_of(Confidence) {
  return std::array{"suspected", "confirmed"};
}
constexpr auto names_of(FindingState) {
  return std::array{"open", "acknowledged", "accepted", "false_alarm", "fixed"};
}
constexpr auto names_of(Onset) {
  return std::array{"step", "creep", "correction"};
}

// The other kinds are information: they join no incident and fail no run.
constexpr bool is_regression(FindingKind kind) {
  return kind != FindingKind::speedup && kind != FindingKind::solver_change && kind != FindingKind::corrected;
}

// The caller's name for one build of a target, above 0. The analysis only compares these for equality.
using BuildId = std::int64_t;

// A series before or after a change. For slow_pick, `before` is the best candidate and `after` the pick;
// for wrong_candidate, `before` is the pick and `after` the wrong candidate.
struct Snapshot {
  std::optional<Status> status;  // none where there was no result
  std::optional<double> time_ms;
  Solver solver;
  std::optional<NumericalError> error;

  bool operator==(const Snapshot&) const = default;
};

// Within its series a finding is identified by `kind` and `first_bad`.
struct Finding {
  FindingKind kind = FindingKind::slowdown;
  BuildId first_bad = 0;
  std::optional<BuildId> last_good;
  BuildId raised_at = 0;  // later than first_bad where the change took several builds to show
  std::optional<BuildId> confirmed_at;
  std::optional<BuildId> fixed_at;  // recovered or, if never confirmed, cleared
  Onset onset = Onset::step;
  std::optional<double> ratio;  // after over before: of errors for accuracy_loss, otherwise of times
  Snapshot before;
  Snapshot after;

  bool operator==(const Finding&) const = default;

  Confidence confidence() const { return confirmed_at ? Confidence::confirmed : Confidence::suspected; }
};

// A person's ruling on a finding. Only accepted and false_alarm change the analysis.
struct Decision {
  FindingKind kind = FindingKind::slowdown;
  BuildId first_bad = 0;
  FindingState state = FindingState::accepted;
};

}  // namespace convwatch::server
