#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/detect/time/life.h"

// The inside of a Detector. A change to these types, or to what they mean, needs a new kStateVersion.
namespace convwatch::server {

// A ratio that should not grow, as its logarithm: an error, or picked time over best time.
struct RatchetState {
  struct Open {
    Finding finding;
    double good_level = 0;
  };

  double level = 0;
  std::uint32_t points = 0;
  std::uint32_t better_builds = 0;  // in a row
  BuildId last_build = 0;
  std::vector<Open> open;
};

// The solvers that went wrong in one build and still are.
struct WrongCandidates {
  Finding finding;
  std::vector<std::string> solvers;  // ids
};

struct SeriesState {
  // The last correct result, and its build.
  std::optional<BuildId> last_good;
  Snapshot good;

  // Since then: the last wrong one.
  std::optional<Snapshot> wrong;

  std::vector<Finding> conditions;  // open: wrong_result, failure and missing
  std::vector<WrongCandidates> candidates;
  TimeState times;
  double spread = 0;          // a running mean of Observation::spread
  std::uint32_t dissent = 0;  // runs of the last build that were severalfold faster than those that counted
  std::array<RatchetState, names_of(Metric{}).size()> errors;
  RatchetState pick;

  bool holds(FindingKind kind) const { return std::ranges::count(conditions, kind, &Finding::kind) > 0; }

  // A suspected finding that begins at this build, against the last correct result.
  Finding begin(FindingKind kind, BuildId build, const Snapshot& after) const {
    return {.kind = kind,
            .first_bad = build,
            .last_good = last_good,
            .raised_at = build,
            .before = good,
            .after = after};
  }
};

}  // namespace convwatch::server
