#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "server/detect/fold.h"
#include "server/store/line.h"
#include "server/store/runs/dictionary.h"

namespace convwatch::server {

// What a server knows of one branch of a target without asking the database. All of it can be read again.
struct TargetMemory {
  // A complete run of a suite.
  struct Members {
    Id run = 0;
    std::vector<Id> series;  // ascending
    std::vector<Id> layers;
  };

  // Work on more series than this, such as a whole find-db, leaves no tracks behind.
  static constexpr std::size_t kMostTracks = 50'000;

  // A target's branches share one dictionary, which is read if none is given.
  TargetMemory(db::Connection& db, const Line& line, std::shared_ptr<Dictionary> known = nullptr);

  // Drops the tracks of series that have stopped running, if there are many tracks.
  void forget_idle_tracks();

  std::shared_ptr<Dictionary> shared_dictionary;
  Dictionary& dictionary;
  Timeline timeline;
  std::unordered_map<Id, Track> tracks;     // by series; each has seen all its builds, unless it is pending
  std::unordered_map<Id, Members> members;  // by suite, of its newest complete run
};

using TargetMemories = std::map<std::string, TargetMemory>;  // of one target, by branch

// Keeps the memories of recently written targets, so that the next run needs no replay. An entry counts only
// while its revision is the target's: after another server's write, a rollback or a restore it is dropped.
// Threads may share it.
class MemoryCache {
 public:
  // Empty if there are none for that revision.
  TargetMemories take(Id target, std::int64_t revision);

  void put(Id target, std::int64_t revision, TargetMemories memories);

 private:
  static constexpr std::size_t kMostBytes = std::size_t{256} << 20;

  struct Entry {
    Id target = 0;
    std::int64_t revision = 0;
    TargetMemories memories;
    std::size_t bytes = 0;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  // newest first
  std::size_t bytes_ = 0;
};

}  // namespace convwatch::server
