#pragma once

#include <cstdint>
#include <optional>

#include "server/detect/finding.h"
#include "server/detect/id.h"

namespace convwatch::server {

// A finding as a step left it.
struct FindingUpdate {
  Id series = 0;
  Id layer = 0;
  Finding finding;
  bool raised = false;                // by this step
  std::optional<Snapshot> recovered;  // the result that fixed a slowdown
  bool controlled = false;            // the step had a control, which its incident tells of
};

// A person's ruling on a finding, and what they saw.
struct Ruling {
  struct Seen {
    Snapshot reading;
    bool confirmed = false;
  };

  FindingState state = FindingState::accepted;
  std::optional<Seen> seen;  // nothing where older rules did not record it
};

// A stored finding. A withdrawn one has no layer, and of `finding` only kind and first_bad.
struct FindingRow {
  std::int64_t id = 0;
  std::optional<std::int64_t> incident;
  Id series = 0;
  Id layer = 0;
  std::int16_t rules = kRulesVersion;
  std::optional<Ruling> ruling;
  std::optional<FindingState> triage;  // the ruling's state, while that is in force
  std::optional<BuildId> lapsed_at;    // the build that ended it
  BuildId anchor = 0;                  // first_bad at the time of the ruling
  Finding finding;
  bool withdrawn = false;
};

}  // namespace convwatch::server
