#pragma once

#include <optional>

#include "server/detect/builds/timeline.h"
#include "server/detect/finding_row.h"

// A ruling covers what the person saw. The detector knows nothing of rulings, so none calls for reanalysis.
namespace convwatch::server {

// Whether a finding or an incident is neither fixed nor dismissed.
constexpr bool is_unresolved(FindingState state) {
  return state == FindingState::open || state == FindingState::acknowledged;
}

// Whether a ruling closes its finding.
inline bool dismisses(std::optional<FindingState> triage) {
  return triage == FindingState::accepted || triage == FindingState::false_alarm;
}

// What someone sees who looks at the finding now.
Ruling::Seen view_of(const Finding& finding);

// Whether `now` is something new beside `seen`, or clearly worse.
bool is_worse(FindingKind kind, const Snapshot& seen, const Snapshot& now);

// Ends the row's ruling if its finding has outgrown it, and restores one whose end has lost its evidence.
void review_ruling(FindingRow& row, const Timeline& timeline);

// Where people have taken the slower time as the baseline, its end is a speedup.
std::optional<FindingUpdate> speedup_after(const FindingRow& ruled, const FindingUpdate& update);

}  // namespace convwatch::server
