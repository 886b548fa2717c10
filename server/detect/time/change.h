#pragma once

#include <optional>

#include "server/detect/time/level.h"

// The second piece of the time rule: the change that best explains a series' newest build, and how sure it
// is.
namespace convwatch::server {

enum class Evidence {
  none,  // the newest build is nearer to the old level
  weak,  // enough to keep a suspicion, not to raise one
  suspected,
  proven
};

// Positions are indexes of readings.
struct Change {
  Onset onset = Onset::step;
  double size = 0;  // by now; negative for a drop
  Evidence evidence = Evidence::none;
  Level before;

  // The likeliest place: the first reading after it. A card that was seen on one side only leaves open which
  // side it was on, so the change is sure only to lie after those before `sure_end`, and before `sure_first`.
  std::size_t first = 0;
  std::size_t sure_end = 0;
  std::size_t sure_first = 0;

  std::size_t shown = 0;  // a reading that shows its size: the first for a step, the newest for creep
};

// Tries a step and a ramp from each build of the present level but the first, so it needs two builds.
// `suspected` is the build that a suspicion has blamed already, which wins a close call.
Change locate_change(const History& history, double prior_noise, const ChangeLimits& limits,
                     std::optional<BuildId> suspected = {});

}  // namespace convwatch::server
