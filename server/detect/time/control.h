#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "protocol/fields/control.h"
#include "server/detect/time/tuning.h"

// A control sets a build against the last good one, in turns on one card. Whatever the machine does to the
// times, it does to both, so where a control is clear it overrules the history.
namespace convwatch::server {

// From `leans` on, each speaks more for the build.
enum class Testimony {
  silent,   // the history decides
  proves,   // the build is slower
  leans,    // it is not clear, but fits the rise that the history shows
  doubts,   // it is not clear, and shows too little for that
  refutes,  // the build is not what made the time rise
};

// The control's build is of an unknown age, so it may lie at an earlier level of the series.
struct EarlierLevels {
  double loss = 0;                // of the confirmed slowdowns, which a build from before them shows too
  std::span<const double> gains;  // how far slower levels lie above the one that rose
};

// `rise` is what the history shows.
Testimony testimony_of(const PairedRatio& control, double rise, const EarlierLevels& earlier,
                       const ChangeLimits& limits);

// Of a build's controls the narrowest counts, whatever their order.
bool is_surer(const PairedRatio& one, const PairedRatio& other);
void keep_surer(std::optional<PairedRatio>& kept, const std::optional<PairedRatio>& other);

// Gives the control that counts among a build's runs, and drops the runs that have one unless they are all.
// Their times were taken in another way than the history's.
template <class Run, class ControlOf>
std::optional<PairedRatio> take_control(std::vector<Run>& runs, ControlOf control_of) {
  std::optional<PairedRatio> surest;
  for (const Run& run : runs) keep_surer(surest, std::invoke(control_of, run));
  const auto has_control = [&](const Run& run) { return std::invoke(control_of, run).has_value(); };
  if (!std::ranges::all_of(runs, has_control)) std::erase_if(runs, has_control);
  return surest;
}

}  // namespace convwatch::server
