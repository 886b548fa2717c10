#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/store/findings/finding_record.h"
#include "server/store/targets/target_lock.h"
#include "server/tracking/target_memory.h"

namespace convwatch::server {

// What has changed, and has yet to be settled.
struct Ledger {
  std::set<Id> builds;                   // whose findings have to be grouped again
  std::set<std::int64_t> incidents;      // whose state, costs or summary may have changed
  std::set<std::int64_t> lapsed;         // incidents in which a ruling has ended
  std::vector<FindingRecord> withdrawn;  // some of the open regressions that turned out to be none
};

// One transaction on one target, under its lock. It rolls back unless committed.
class TargetSession {
 public:
  // Both throw Busy if another session has the target. The second creates it if need be.
  TargetSession(db::Connection& db, MemoryCache& cache, Id target);
  TargetSession(db::Connection& db, MemoryCache& cache, const std::string& target);

  db::Connection& db() const { return db_; }
  const LockedTarget& target() const { return target_; }
  Ledger& ledger() { return ledger_; }

  // The history that is worked on, at first main's. Settle before entering another.
  const Line& line() const { return line_; }
  void enter(std::string_view branch) { line_.branch = branch; }

  // These are read on first use. Whoever changes runs or builds keeps the memory true.
  TargetMemory& memory();
  const TargetThresholds& thresholds();

  void commit();

 private:
  db::Connection& db_;
  MemoryCache& cache_;
  db::Transaction transaction_;
  LockedTarget target_;
  Line line_{target_.id};
  Ledger ledger_;
  TargetMemories memories_;
  std::optional<TargetThresholds> thresholds_;
};

}  // namespace convwatch::server
