#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "server/store/runs/evidence.h"
#include "server/tracking/reconcile.h"

namespace convwatch::server {

// The analysis of one target, read from the database as far as it is needed. Every call needs the target's
// lock. It may be kept for a later transaction if this one commits and nobody else writes to the target in
// between.
class TargetAnalysis {
 public:
  TargetAnalysis(db::Connection& db, Id target, std::string name);

  Dictionary& dictionary() { return dictionary_; }

  // Analyses the builds from `changed` on, whose runs or rules have changed, and stores the findings and
  // incidents. `fresh` spares reading a run back; it must be given if, and only if, a new run is the change.
  Ledger update(db::Connection& db, const BuildKey& changed, std::optional<RunEvidence> fresh = std::nullopt);

  // What the runs would raise or fix as build `as`, straight after `base`. Stores nothing.
  std::vector<FindingUpdate> preview(db::Connection& db, const BuildKey& base, BuildId as,
                                     const std::vector<RunEvidence>& runs);

  // Roughly the memory that it holds.
  std::size_t bytes() const;

 private:
  void load_decisions(db::Connection& db);
  void replay(db::Connection& db, const BuildKey& changed, std::optional<RunEvidence> fresh, Ledger& ledger);
  void step(db::Connection& db, const BuildKey& build, const std::vector<RunEvidence>& runs,
            std::vector<FindingUpdate>& updates);
  BuildKey rewind(db::Connection& db, const BuildKey& changed);
  std::vector<RunEvidence> gather(db::Connection& db, const StoredBuild& build,
                                  std::optional<RunEvidence>& fresh);

  Id target_;
  Dictionary dictionary_;
  Rules rules_;
  std::optional<Fold> fold_;  // has seen all of main that is not excluded
};

// The earliest of some builds.
BuildKey first_build(db::Connection& db, const std::vector<Id>& builds);

}  // namespace convwatch::server
