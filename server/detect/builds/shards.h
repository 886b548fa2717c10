#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/fields/shard.h"
#include "server/detect/builds/schedule.h"
#include "server/detect/id.h"

namespace convwatch::server {

// The shards that one suite has in one build. Only those of one count make a set.
class ShardTally {
 public:
  void add(const Shard& shard) { by_count_[shard.count].insert(shard.index); }

  bool empty() const { return by_count_.empty(); }
  bool is_complete() const;

  // Of the set that lacks the fewest.
  std::vector<Shard> missing() const;

 private:
  std::map<std::int32_t, std::set<std::int32_t>> by_count_;
};

// A complete run of a suite, or a shard.
struct RunArrival : DatedArrival {
  Id build = 0;
  std::string label;
  std::optional<Shard> shard;
};

// A set of shards that is not complete. It has the date of its first, and the arrival of its last.
struct OpenSet : DatedArrival {
  std::string label;
  std::vector<Shard> missing;
};

struct Arrivals {
  std::vector<DatedArrival> complete;  // runs, and sets as of the shard that completed them
  std::vector<OpenSet> open;           // those that nothing complete has followed, by arrival
};

// Of one suite's runs, in any order.
Arrivals merge_shards(std::vector<RunArrival> runs);

}  // namespace convwatch::server
