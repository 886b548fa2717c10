#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "server/store/columns.h"
#include "server/tracking/fold.h"

// Turns runs, submitted or stored, into what a Fold takes. Both ways give the same.
namespace convwatch::server {

struct StoredRun {
  Id id = 0;
  Id suite = 0;
  bool partial = false;
  bool has_candidates = false;
  std::uint32_t device = 0;
};

struct StoredBuild {
  BuildKey key;
  std::vector<StoredRun> runs;  // in an order that does not depend on their arrival, complete ones first
};

std::string_view device_id_of(const Run& run);

// One column: results.rest.
StringMap read_conditions(Columns& columns);

RunEvidence evidence_of(Id run_id, Id suite, const Run& run, const InternedResults& interned);

RunEvidence read_evidence(db::Connection& db, const Dictionary& dictionary, const StoredRun& run);

// The builds of main from `first` on that have runs which are not excluded, in order, with those runs.
std::vector<StoredBuild> builds_from(db::Connection& db, Id target, const BuildKey& first);

// The runs of one build of another branch that are not excluded.
std::vector<StoredRun> branch_runs(db::Connection& db, Id target, std::string_view branch,
                                   const Build& build);

}  // namespace convwatch::server
