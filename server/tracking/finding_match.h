#pragma once

#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "server/store/findings/finding_rows.h"
#include "server/tracking/fold.h"

namespace convwatch::server {

// The place of builds in their target's history.
using BuildRanks = std::unordered_map<BuildId, std::size_t>;

// Says which stored row, if any, each finding of a replay continues, so that ids and triage survive when a
// late run moves the build at which a change began. A row is used at most once, and only within its series
// and kind. `ranks` holds every build that rows and findings name.
std::vector<const FindingRow*> match_findings(std::span<const FindingUpdate> updates,
                                              std::span<const FindingRow> rows, const BuildRanks& ranks);

}  // namespace convwatch::server
