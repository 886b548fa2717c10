#pragma once

#include <string_view>

namespace convwatch::server {

// SQL for the tier of a row of `findings`: 0 open, 1 dismissed, 2 fixed, 3 refuted. An incident's summary and
// its costs both tell of the findings in its lowest tier.
inline constexpr std::string_view kFindingTier = R"(
  CASE WHEN state IN ('open', 'acknowledged') THEN 0 WHEN fixed_at IS NULL THEN 1
       WHEN confirmed_at IS NOT NULL THEN 2 ELSE 3 END)";

}  // namespace convwatch::server
