#include "server/detect/builds/schedule.h"

#include <gtest/gtest.h>

namespace convwatch::server {
namespace {

using namespace std::chrono_literals;

Timestamp at(int hours) {
  return std::chrono::sys_days{2026y / 9 / 7} + std::chrono::hours(hours);  // a Monday
}

std::optional<Timestamp> due_after(const std::vector<int>& hours) {
  std::vector<Timestamp> arrivals;
  arrivals.reserve(hours.size());
  for (const int hour : hours) arrivals.push_back(at(hour));
  const auto schedule = infer_schedule(arrivals);
  return schedule ? std::optional(schedule->due) : std::nullopt;
}

TEST(Schedule, ThreeNightsSetTheNextAndHalfAPeriodOfGrace) {
  const Schedule schedule = infer_schedule({at(50), at(2), at(26)}).value();
  EXPECT_EQ(schedule.last, at(50));
  EXPECT_EQ(schedule.due, at(74));
  EXPECT_EQ(schedule.late, at(86));
}

TEST(Schedule, RerunsBelongToTheirNight) {
  EXPECT_EQ(due_after({2, 3, 26, 27, 28, 50, 51}), at(74));
}

TEST(Schedule, WeeklyRunsAreWeekly) {
  EXPECT_EQ(due_after({0, 168, 336}), at(504));
}

TEST(Schedule, WeekendsOffAreLearnt) {
  EXPECT_EQ(due_after({2, 26, 50, 74, 98, 170, 194, 218, 242, 266}), at(338));
}

TEST(Schedule, BackfillsAndIrregularRunsHaveNone) {
  EXPECT_EQ(due_after({}), std::nullopt);
  EXPECT_EQ(due_after({2, 26}), std::nullopt);
  EXPECT_EQ(due_after({1, 1, 1, 2, 2}), std::nullopt);
  EXPECT_EQ(due_after({0, 20, 90, 400, 440}), std::nullopt);
}

TEST(Schedule, CiForEachCommitMayRestForALongWeekend) {
  std::vector<Timestamp> arrivals;
  for (int day = 0; day < 5; ++day) {
    for (const int hour : {9, 10, 13, 17, 18}) arrivals.push_back(at(24 * day + hour));
  }
  EXPECT_EQ(infer_schedule(arrivals).value().late, at(24 * 8 + 18));
}

TEST(Schedule, AnEvenRhythmRoundTheClockIsNoRest) {
  std::vector<Timestamp> arrivals;
  for (int hour = 0; hour <= 96; hour += 6) arrivals.push_back(at(hour));
  EXPECT_EQ(infer_schedule(arrivals).value().late, at(114));
}

TEST(Schedule, ABackfillIsNoArrival) {
  const std::vector<DatedArrival> runs{
      {at(2), at(3)}, {at(26), at(27)}, {at(-99), at(28)}, {at(50), at(200)}};
  EXPECT_EQ(timely_arrivals(runs), (std::vector{at(3), at(27)}));
}

}  // namespace
}  // namespace convwatch::server
