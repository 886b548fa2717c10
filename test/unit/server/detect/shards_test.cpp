#include "server/detect/builds/shards.h"

#include <gtest/gtest.h>

#include "server/detect/builds/timeline.h"
#include "server/detect/mending.h"

namespace convwatch::server {
namespace {

Timestamp at_hour(int hours) {
  return Timestamp(std::chrono::hours(hours));
}

RunStamp shard_run(Id id, Id build, Shard shard) {
  return {.id = id, .suite = 7, .build = build, .date = at_hour(id), .partial = true, .shard = shard};
}

TEST(Shards, ASetIsWholeWithTheNewestRunOfEachShardOfOneCount) {
  Timeline timeline({{1, at_hour(0), "a"}, {2, at_hour(24), "b"}}, {});
  timeline.add(shard_run(1, 1, {0, 2}));
  timeline.add(shard_run(2, 1, {1, 3}));
  timeline.add(shard_run(3, 1, {0, 2}));
  EXPECT_TRUE(timeline.newest_whole(7).empty());
  timeline.add(shard_run(4, 1, {1, 2}));
  timeline.add(shard_run(5, 2, {1, 2}));
  EXPECT_EQ(timeline.newest_whole(7), (std::vector<Id>{3, 4}));
  EXPECT_FALSE(timeline.build(2).has_complete_run(7));
  EXPECT_EQ(timeline.listing_runs(7, 2), (std::vector<Id>{5, 1, 2, 3, 4}));
}

TEST(Shards, ASetArrivesWithItsLastShardAndIsMissedUntilALaterOneIsComplete) {
  const auto arrival = [](int hour, Id build, int index) {
    return RunArrival{{at_hour(hour), at_hour(hour)}, build, std::to_string(build), Shard{index, 2}};
  };
  const Arrivals arrivals =
      merge_shards({arrival(50, 3, 1), arrival(26, 2, 0), arrival(24, 2, 1), arrival(0, 1, 0)});
  ASSERT_EQ(arrivals.complete.size(), 1U);
  EXPECT_EQ(arrivals.complete[0].date, at_hour(24));
  EXPECT_EQ(arrivals.complete[0].received, at_hour(26));
  ASSERT_EQ(arrivals.open.size(), 1U);
  EXPECT_EQ(arrivals.open[0].label, "3");
  EXPECT_EQ(arrivals.open[0].missing, (std::vector<Shard>{{0, 2}}));
}

TEST(Mending, IsNewsAtATenthOfTheLayersOrAQuarterOfTheTimeSinceItWasLastTold) {
  EXPECT_TRUE(is_partial_fix({}, {.recovered = 1, .standing = 9}));
  EXPECT_FALSE(is_partial_fix({}, {.recovered = 1, .standing = 10}));
  EXPECT_FALSE(is_partial_fix({.recovered = 5}, {.recovered = 5, .standing = 1}));
  EXPECT_TRUE(is_partial_fix({}, {.regained_ms = 1, .standing = 1, .lost_ms = 3}));
  EXPECT_FALSE(is_partial_fix({.regained_ms = 0.5}, {.regained_ms = 1, .standing = 1, .lost_ms = 3}));
}

}  // namespace
}  // namespace convwatch::server
