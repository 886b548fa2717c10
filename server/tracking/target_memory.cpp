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

// Roughly.
std::size_t bytes_of(const TargetMemories& memories) {
  std::size_t bytes = memories.empty() ? 0 : memories.begin()->second.dictionary.bytes();
  for (const auto& [branch, memory] : memories)
    bytes += kBytesPerTrack * memory.tracks.size() + kBytesPerRun * memory.timeline.runs().size();
  return bytes;
}

}  // namespace

TargetMemory::TargetMemory(db::Connection& db, const Line& line, std::shared_ptr<Dictionary> known)
    : shared_dictionary(known ? std::move(known) : std::make_shared<Dictionary>(db, line.target)),
      dictionary(*shared_dictionary),
      timeline(load_timeline(db, line)) {}

void TargetMemory::forget_idle_tracks() {
  if (tracks.size() < kManyTracks) return;
  const std::size_t recent = timeline.first_from(timeline.builds().back().date - kIdle);
  std::erase_if(tracks, [&](const auto& entry) {
    const Id last = entry.second.now().last_build();
    return last == 0 || timeline.rank(last) < recent;
  });
}

TargetMemories MemoryCache::take(Id target, std::int64_t revision) {
  Entry entry;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, target, &Entry::target);
    if (found == entries_.end()) return {};
    entry = std::move(*found);
    entries_.erase(found);
    bytes_ -= entry.bytes;
  }
  return entry.revision == revision ? std::move(entry.memories) : TargetMemories();
}

void MemoryCache::put(Id target, std::int64_t revision, TargetMemories memories) {
  const std::size_t bytes = bytes_of(memories);
  if (bytes > kMostBytes) return;
  std::list<Entry> evicted;  // freed after the lock
  const std::lock_guard lock(mutex_);
  bytes_ += bytes;
  entries_.push_front({target, revision, std::move(memories), bytes});
  while (bytes_ > kMostBytes) {
    bytes_ -= entries_.back().bytes;
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
}

}  // namespace convwatch::server
