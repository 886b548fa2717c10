#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "server/store/findings/finding_record.h"
#include "server/store/findings/finding_rows.h"
#include "server/tracking/fold.h"

// Brings the stored findings and incidents of a locked target into line with what its fold found.
namespace convwatch::server {

// What one transaction has changed so far.
struct Ledger {
  // Each finding that was written or withdrawn, as it was before; nothing for a new one.
  std::map<std::int64_t, std::optional<Finding>> before;
  std::map<std::int64_t, FindingRecord> withdrawn;
  std::set<Id> builds;  // at which a changed regression begins, or began
  std::set<std::int64_t> incidents;
  // The first bad builds of findings that gained or lost a ruling which the fold did not know of.
  std::set<Id> redo_from;
};

// `stale` are the rows last changed by a build that was stepped again: those that no update continues are
// withdrawn. Of several updates to one finding the last counts.
void reconcile_findings(db::Connection& db, Id target, std::vector<FindingRow> stale,
                        std::vector<FindingUpdate> updates, Ledger& ledger);

// Groups the findings of the ledger's builds. Incidents keep their ids as far as their findings stay
// together.
void regroup_incidents(db::Connection& db, Id target, Ledger& ledger);

// Derives the state and summary of the ledger's incidents from their findings, and queues notifications.
void settle_incidents(db::Connection& db, std::string_view target_name, const Ledger& ledger);

// Whether a ruling changes the analysis.
inline bool dismisses(std::optional<FindingState> triage) {
  return triage == FindingState::accepted || triage == FindingState::false_alarm;
}

}  // namespace convwatch::server
