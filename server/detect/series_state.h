#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/detect/baseline.h"
#include "server/detect/finding.h"
#include "server/detect/observation.h"
#include "server/detect/thresholds.h"

// The inside of a Detector. A change to these types, or to what they mean, needs a new kStateVersion.
namespace convwatch::server {

inline constexpr std::uint32_t kStateVersion = 1;

// A change of time that awaits more evidence. Its points stay out of the baseline meanwhile.
struct Suspect {
  Finding finding;
  std::vector<TimePoint> points;
  std::uint32_t runs = 0;
  bool had_device = false;  // one of the runs had the device to itself
};

struct OpenSlowdown {
  Finding finding;
  double good_level = 0;  // on `device`
  std::uint32_t device = 0;
  double rise = 0;                // of the present level over the good one
  std::uint32_t good_builds = 0;  // in a row
};

// The level as first measured. Unlike the baseline it does not follow the series, so creep shows against it.
struct Anchor {
  double level = 0;
  std::uint32_t points = 0;
  std::uint32_t device = 0;
  BuildId build = 0;
};

struct TimingState {
  Baseline baseline;
  Anchor anchor;
  double spread = 0;                // a running mean of Observation::spread
  std::uint32_t shared_builds = 0;  // in a row, that shared their device
  std::optional<Suspect> suspect;
  std::vector<OpenSlowdown> slowdowns;
  BuildId last_suspected = 0;
  double crept = 0;  // since the last finding of a creep that is still going on
};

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

struct SeriesState {
  // The last correct result, and its build.
  std::optional<BuildId> last_good;
  Snapshot good;

  // Since then: the last wrong one.
  std::optional<Snapshot> wrong;

  std::vector<Finding> conditions;            // open: wrong_result, failure, missing and wrong_candidate
  std::vector<std::string> wrong_candidates;  // solver ids
  TimingState timing;
  std::array<RatchetState, names_of(Metric{}).size()> errors;
  RatchetState pick;
};

// One build's step, as the rules see it.
struct Step {
  BuildId build = 0;
  const Thresholds& thresholds;
  std::span<const Decision> decisions;
  std::vector<Finding> changed;

  // A suspected finding that begins at this build, against the last correct result.
  Finding begin(FindingKind kind, const SeriesState& state, Snapshot after) const;

  void report(const Finding& finding);
  void confirm(Finding& finding);
  void fix(Finding& finding);
  bool reported(FindingKind kind) const;

  // A suspected finding runs its course whatever was decided, so that a replay finds what was found before.
  bool dismissed(const Finding& finding) const;
};

using Runs = std::span<const Observation* const>;

Snapshot snapshot_of(const Observation& run);

}  // namespace convwatch::server
