#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/detect/state/step.h"
#include "server/detect/time/change.h"

// The third piece of the time rule: findings are suspected, confirmed, followed and fixed.
namespace convwatch::server {

// A time on one card.
struct Mark {
  std::uint32_t device = 0;
  double value = 0;
  BuildId build = 0;  // of a reading

  bool operator==(const Mark&) const = default;
};

struct TimeFinding {
  Finding finding;
  Mark before;       // the reading in `finding.before`
  Mark after;        // that in `finding.after`
  Mark present;      // and that in its present()
  bool told = true;  // false while it is not this rule's to report

  // Of one in `slowdowns`.
  std::vector<Mark> good;         // the level before it
  double rise = 0;                // of the present level over that, as last known
  std::uint32_t good_builds = 0;  // in a row
};

struct TimeState {
  History history;
  std::optional<TimeFinding> suspect;
  // Oldest first; each begins where the one before it ends. One that a further step hid before it could be
  // measured again is still suspected.
  std::vector<TimeFinding> slowdowns;

  // How far the last few slower levels lie above the present one, oldest first.
  std::vector<double> gains;

  // Solver and error of the newest build, and of the last one with another solver. Times are the readings'.
  Snapshot latest;
  std::optional<Snapshot> former;

  std::vector<Finding> open_findings() const;

  // What a build is held against: the level without the builds under suspicion. Needs a reading.
  Level level(double prior_noise, const Tuning& tuning) const;

  // How many readings lie before the builds under suspicion.
  std::size_t trusted() const;

  // Forgets those builds, and returns what was suspected.
  std::optional<Finding> drop_suspicion();
};

inline Mark mark_of(const Reading& reading) {
  return {reading.device, reading.value, reading.build};
}

// Where a card lay before the slowdown.
double good_level(const TimeFinding& slowdown, const Level& level, std::uint32_t device);

struct BuildTimes {
  Readings readings;               // one for each card, at most History::kCards
  Snapshot run;                    // the run that stands for the build
  std::optional<Reading> slowest;  // a run that the others may have outvoted
  bool contested = false;          // as many runs were severalfold faster, and are left out
  std::optional<PairedRatio> control;
};

// Adds a series' first build.
void start_times(TimeState& state, const BuildTimes& build);

// Adds a later one. `level` is the state's, with that prior.
void judge_times(TimeState& state, Step& step, const BuildTimes& build, const Level& level,
                 double prior_noise, const ChangeLimits& limits);

}  // namespace convwatch::server
