#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

#include "server/tracking/target_analysis.h"

namespace convwatch::server {

// A value for targets.revision that no earlier one equals.
std::int64_t new_revision();

// Keeps the analyses of recently written targets, so that the next run needs no replay. An entry counts only
// while its revision is the target's: after another server's write, a rollback or a restore it is dropped.
// Threads may share it.
class AnalysisCache {
 public:
  explicit AnalysisCache(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  // Null if there is none for that revision.
  std::unique_ptr<TargetAnalysis> take(Id target, std::int64_t revision);

  void put(Id target, std::int64_t revision, std::unique_ptr<TargetAnalysis> analysis);

 private:
  struct Entry {
    Id target = 0;
    std::int64_t revision = 0;
    std::unique_ptr<TargetAnalysis> analysis;
  };

  std::size_t max_bytes_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // newest first
  std::size_t bytes_ = 0;
};

}  // namespace convwatch::server
