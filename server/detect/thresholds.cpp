#include "server/detect/thresholds.h"

#include "protocol/text.h"

namespace convwatch::server {

Thresholds thresholds_for(std::span<const ThresholdOverride> overrides, std::string_view target,
                          std::string_view layer, std::string_view problem) {
  Thresholds thresholds;
  for (const ThresholdOverride& entry : overrides) {
    if (!glob_match(entry.target, target)) continue;
    if (!glob_match(entry.layer, layer) && !glob_match(entry.layer, problem)) continue;
    thresholds.min_change = entry.min_change.value_or(thresholds.min_change);
    thresholds.sigmas = entry.sigmas.value_or(thresholds.sigmas);
    thresholds.accuracy_factor = entry.accuracy_factor.value_or(thresholds.accuracy_factor);
  }
  return thresholds;
}

}  // namespace convwatch::server
