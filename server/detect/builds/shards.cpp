#include "server/detect/builds/shards.h"

#include <algorithm>
#include <tuple>

namespace convwatch::server {
namespace {

constexpr auto lacking = [](const auto& set) { return set.first - std::ssize(set.second); };

}  // namespace

bool ShardTally::is_complete() const {
  return std::ranges::count(by_count_, 0, lacking) > 0;
}

std::vector<Shard> ShardTally::missing() const {
  std::vector<Shard> shards;
  if (empty()) return shards;
  const auto& [count, present] = *std::ranges::min_element(by_count_, {}, lacking);
  for (std::int32_t index = 0; index < count; ++index) {
    if (!present.contains(index)) shards.push_back({index, count});
  }
  return shards;
}

Arrivals merge_shards(std::vector<RunArrival> runs) {
  std::ranges::sort(runs, {}, &RunArrival::received);
  Arrivals arrivals;
  std::map<Id, std::pair<OpenSet, ShardTally>> sets;
  std::set<Id> complete;  // builds
  for (const RunArrival& run : runs) {
    if (!run.shard) {
      arrivals.complete.push_back({run.date, run.received});
      complete.insert(run.build);
    } else if (!complete.contains(run.build)) {
      auto& [set, tally] = sets[run.build];
      set = {{tally.empty() ? run.date : std::min(set.date, run.date), run.received}, run.label};
      tally.add(*run.shard);
      if (!tally.is_complete()) continue;
      arrivals.complete.push_back({set.date, set.received});
      complete.insert(run.build);
    }
  }
  for (auto& [build, entry] : sets) {
    OpenSet& set = entry.first;
    const auto follows = [&](const DatedArrival& run) {
      return std::tie(run.date, run.received) >= std::tie(set.date, set.received);
    };
    if (complete.contains(build) || std::ranges::any_of(arrivals.complete, follows)) continue;
    set.missing = entry.second.missing();
    arrivals.open.push_back(std::move(set));
  }
  std::ranges::sort(arrivals.open, {}, &OpenSet::received);
  return arrivals;
}

}  // namespace convwatch::server
