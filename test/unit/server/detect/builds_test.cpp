#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>

#include "server/detect/builds/placement.h"
#include "server/detect/builds/step_time.h"
#include "test/unit/server/detect/timelines.h"

namespace convwatch::server {
namespace {

Place last_place(const std::vector<LabelledRun>& runs) {
  return place_runs(runs).back();
}

TEST(Placement, OneLabelInOneNightIsOneBuild) {
  EXPECT_EQ(last_place({{"a", hour(2)}, {"b", hour(4)}, {"a", hour(17)}}), (Place{hour(2)}));
}

TEST(Placement, ALabelThatStaysIsABuildEachNight) {
  EXPECT_EQ(last_place({{"a", hour(2)}, {"a", hour(25)}, {"a", hour(27)}}), (Place{hour(25)}));
}

TEST(Placement, AnOlderLabelIsARetestHoweverLate) {
  EXPECT_EQ(last_place({{"a", hour(2)}, {"b", hour(26)}, {"a", hour(900)}}), (Place{hour(2), true}));
}

TEST(Placement, RetestsBesideTheNightlyNeverBecomeTheHead) {
  std::vector<LabelledRun> runs{{"a", hour(2)}};
  int night = 0;
  for (const char* label : {"b", "c", "d", "e"}) {
    runs.push_back({label, hour(24 * ++night + 2)});
    runs.push_back({"a", hour(24 * night + 12)});
    EXPECT_EQ(last_place(runs), (Place{hour(2), true}));
  }
}

TEST(Placement, ASuiteThatNeverLeftItsLabelIsPinned) {
  const std::vector<LabelledRun> runs{
      {"pin", hour(1), 1}, {"b", hour(2), 2}, {"pin", hour(25), 1}, {"c", hour(26), 2}, {"pin", hour(49), 1}};
  EXPECT_EQ(last_place(runs), (Place{hour(49)}));
}

RC_GTEST_PROP(Placement, DoesNotDependOnOrderAndKeepsBuildsWithinANight, ()) {
  std::mt19937 random(*rc::gen::arbitrary<unsigned>());
  std::vector<LabelledRun> runs(30);
  for (LabelledRun& run : runs)
    run = {std::array{"a", "b", "c"}[random() % 3], hour(static_cast<int>(random() % 300)),
           static_cast<Id>(random() % 2)};
  const std::vector<Place> places = place_runs(runs);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    RC_ASSERT(runs[i].date >= places[i].build_date);
    RC_ASSERT(places[i].retest == (runs[i].date - places[i].build_date >= kNight));
  }
  std::ranges::reverse(runs);
  std::vector<Place> reversed = place_runs(runs);
  std::ranges::reverse(reversed);
  RC_ASSERT(reversed == places);
}

TEST(Placement, ADateFromTheFutureIsTheArrival) {
  EXPECT_EQ(credible_date(hour(5), hour(4)), hour(4));
  EXPECT_EQ(credible_date(hour(3), hour(4)), hour(3));
}

TEST(Timeline, KnowsEachSuitesLastCompleteRun) {
  Timeline timeline = timeline_of(3);
  timeline.add(RunStamp{.id = 10, .suite = 7, .build = 1});
  timeline.add(RunStamp{.id = 11, .suite = 7, .build = 2, .partial = true});
  timeline.add(RunStamp{.id = 12, .suite = 7, .build = 3, .excluded = true});
  timeline.add(BuildKey{4, hour(0), "early"});
  EXPECT_EQ(timeline.newest_whole(7), std::vector<Id>{10});
  EXPECT_EQ(timeline.rank(1), 1);
  EXPECT_EQ(timeline.count_from(hour(0)), 2);
  EXPECT_EQ(timeline.last_before(4)->id, 2);
}

TEST(StepTime, MergesRerunsAndComparesLikeWithLike) {
  const StepTime before({{1, 2, 10}, {2, 1, 5, false, Status::wrong}, {3, 1, 100}});
  const StepTime now({{1, 1, 12, true}, {1, 2, 10}, {2, 1, 50}});
  EXPECT_DOUBLE_EQ(now.total_ms(), 72);
  EXPECT_NEAR(now.change_from(before).value(), 0.1, 1e-12);
  EXPECT_EQ(before.failed(), 1);
  EXPECT_TRUE(before.covers(now));
  EXPECT_FALSE(now.covers(before));
}

}  // namespace
}  // namespace convwatch::server
