#pragma once

#include <vector>

#include "server/tracking/target_session.h"

namespace convwatch::server {

enum class Past {
  follow,  // the findings become exactly those of the updates
  keep,    // for new rules: what is over or was ruled on stays, and nothing that is over is added
};

// Brings the stored findings into line with what folds have found, and notes the changes in the ledger.
// `stale` are the rows last changed by a build that was stepped again: those that no update continues are
// withdrawn. Of several updates to one finding the last counts.
void reconcile_findings(TargetSession& session, std::vector<FindingRow> stale,
                        std::vector<FindingUpdate> updates, Past past = Past::follow);

}  // namespace convwatch::server
