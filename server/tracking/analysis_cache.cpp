#include "server/tracking/analysis_cache.h"

#include <algorithm>
#include <random>

namespace convwatch::server {

std::int64_t new_revision() {
  thread_local std::random_device source;
  return std::uniform_int_distribution<std::int64_t>(1)(source);
}

std::unique_ptr<TargetAnalysis> AnalysisCache::take(Id target, std::int64_t revision) {
  Entry entry;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, target, &Entry::target);
    if (found == entries_.end()) return nullptr;
    entry = std::move(*found);
    entries_.erase(found);
    bytes_ -= entry.analysis->bytes();
  }
  return entry.revision == revision ? std::move(entry.analysis) : nullptr;
}

void AnalysisCache::put(Id target, std::int64_t revision, std::unique_ptr<TargetAnalysis> analysis) {
  if (analysis->bytes() > max_bytes_) return;
  std::list<Entry> evicted;  // freed after the lock
  const std::lock_guard lock(mutex_);
  bytes_ += analysis->bytes();
  entries_.push_front({target, revision, std::move(analysis)});
  while (bytes_ > max_bytes_) {
    bytes_ -= entries_.back().analysis->bytes();
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
}

}  // namespace convwatch::server
