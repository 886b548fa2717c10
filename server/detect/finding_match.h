#pragma once

#include <span>
#include <vector>

#include "server/detect/builds/timeline.h"
#include "server/detect/finding_row.h"

namespace convwatch::server {

// Says which stored row, if any, each finding of a replay continues, so that ids and triage survive when a
// late run moves the build at which a change began. A row is used at most once, and only within its series
// and kind.
std::vector<const FindingRow*> match_findings(std::span<const FindingUpdate> updates,
                                              std::span<const FindingRow> rows, const Timeline& timeline);

}  // namespace convwatch::server
