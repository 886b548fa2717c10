#include "server/tracking/target_memory.h"

#include <algorithm>

#include "server/store/runs/timeline_store.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kBytesPerTrack =
    4000;                                  // a detector, its copy from before the last build, and a sighting
constexpr std::size_t kBytesPerRun = 200;  // with its share of a build and of `members`
constexpr std::size_t kManyTracks = 10'000;
constexpr std::chrono::days kIdle{8};  // longer than a weekly suite rests

}  // namespace

TargetMemory::TargetMemory(db::Connection& db, Id target)
    : dictionary(db, target), timeline(load_timeline(db, target)) {}

void TargetMemory::forget_idle_tracks() {
  if (tracks.size() < kManyTracks) return;
  const std::size_t recent = timeline.first_from(timeline.builds().back().date - kIdle);
  std::erase_if(tracks, [&](const auto& entry) {
    const Id last = entry.second.now().last_build();
    return last == 0 || timeline.rank(last) < recent;
  });
}

std::size_t TargetMemory::bytes() const {
  return dictionary.bytes() + kBytesPerTrack * tracks.size() + kBytesPerRun * timeline.runs().size();
}

std::unique_ptr<TargetMemory> MemoryCache::take(Id target, std::int64_t revision) {
  Entry entry;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, target, &Entry::target);
    if (found == entries_.end()) return nullptr;
    entry = std::move(*found);
    entries_.erase(found);
    bytes_ -= entry.memory->bytes();
  }
  return entry.revision == revision ? std::move(entry.memory) : nullptr;
}

void MemoryCache::put(Id target, std::int64_t revision, std::unique_ptr<TargetMemory> memory) {
  if (memory->bytes() > kMostBytes) return;
  std::list<Entry> evicted;  // freed after the lock
  const std::lock_guard lock(mutex_);
  bytes_ += memory->bytes();
  entries_.push_front({target, revision, std::move(memory)});
  while (bytes_ > kMostBytes) {
    bytes_ -= entries_.back().memory->bytes();
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
}

}  // namespace convwatch::server
