#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "protocol/run.h"

namespace convwatch::server {

// Of the rules that turn results into findings. A server analyses again whatever older rules have made.
inline constexpr std::int16_t kRulesVersion = 3;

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
  corrected,        // was never correct and now is, but slower than the wrong result in `before`
  broad_slowdown    // of a suite's step time; see StepDetector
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
  return std::array{"slowdown",        "wrong_result", "accuracy_loss", "failure",
                    "missing",         "speedup",      "solver_change", "slow_pick",
                    "wrong_candidate", "corrected",    "broad_slowdown"};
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

// An unknown solver may be the same one.
inline bool solver_changed(const Solver& before, const Solver& after) {
  return !before.id.empty() && !after.id.empty() && before.id != after.id;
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
  Snapshot after;  // as it began

  // What has become of `after`, once that differs materially: a partial fix, more creep, another solver,
  // status or size of error. Fixing a finding leaves it as it is.
  std::optional<Snapshot> now;
  std::optional<BuildId> now_since;

  BuildId changed_at = 0;  // the build of the last step that returned it

  bool operator==(const Finding&) const = default;

  Confidence confidence() const { return confirmed_at ? Confidence::confirmed : Confidence::suspected; }
  const Snapshot& present() const { return now ? *now : after; }
};

}  // namespace convwatch::server
