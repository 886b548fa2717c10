#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace convwatch::server {

// All are ratios, so none depends on a unit of time. docs/detection.md explains them.
struct Thresholds {
  double min_change = 0.05;    // a smaller change of time is never reported
  double sigmas = 4;           // nor one within this many standard deviations of the series' noise
  double accuracy_factor = 4;  // the growth of error that is an accuracy loss

  bool operator==(const Thresholds&) const = default;
};

struct ThresholdOverride {
  std::string target = "*";  // a glob
  std::string layer = "*";   // a glob, for the layer's name or its problem key
  std::optional<double> min_change;
  std::optional<double> sigmas;
  std::optional<double> accuracy_factor;
};

// The defaults, changed by each matching override in turn: the last one to set a value wins.
Thresholds thresholds_for(std::span<const ThresholdOverride> overrides, std::string_view target,
                          std::string_view layer, std::string_view problem);

}  // namespace convwatch::server
