#include "agent/bisect/bisect.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <set>

namespace convwatch::agent {
namespace {

ResultSummary reading(Status status, std::optional<double> ms = std::nullopt) {
  return {.status = status, .time_ms = ms};
}

TEST(Bisect, SlowdownSplitsAtTheGeometricMean) {
  const Symptom symptom = find_symptom(Status::wrong, Status::ok, PairedRatio{9, 8, 10}, 1.2).value();
  EXPECT_EQ(symptom.slower_than_ratio, 3);
  EXPECT_EQ(judge(PairedRatio{2.8, 2.7, 2.9}, 3), Health::good);
  EXPECT_EQ(judge(PairedRatio{3.2, 3.1, 3.3}, 3), Health::bad);
  EXPECT_EQ(judge(PairedRatio{3.2, 2.9, 3.5}, 3), Health::untestable);
  EXPECT_FALSE(find_symptom(Status::ok, Status::ok, PairedRatio{1.19, 1.18, 1.2}, 1.2));
  EXPECT_FALSE(find_symptom(Status::ok, Status::ok, PairedRatio{2, 0.9, 4}, 1.2));
}

TEST(Bisect, AWrongResultStillHasATime) {
  const Symptom symptom{.slower_than_ms = 3};
  EXPECT_EQ(judge(reading(Status::wrong, 2.9), symptom), Health::good);
  EXPECT_EQ(judge(reading(Status::ok, 3.1), symptom), Health::bad);
  EXPECT_EQ(judge(reading(Status::crashed), symptom), Health::untestable);
}

TEST(Bisect, AnotherFaultIsNotTheOneSought) {
  const Symptom symptom = find_symptom(Status::ok, Status::wrong, std::nullopt, 1.2).value();
  EXPECT_EQ(judge(reading(Status::ok, 50), symptom), Health::good);
  EXPECT_EQ(judge(reading(Status::wrong, 1), symptom), Health::bad);
  EXPECT_EQ(judge(reading(Status::crashed), symptom), Health::untestable);
  EXPECT_EQ(judge(reading(Status::crashed), Symptom{}), Health::bad);
  EXPECT_EQ(judge(reading(Status::out_of_memory), Symptom{}), Health::untestable);
}

RC_GTEST_PROP(Bisect, BracketsTheChangeAsTightlyAsCanBeTested, (const std::set<std::uint8_t>& untestable)) {
  const auto count = *rc::gen::inRange<std::size_t>(2, 256);
  const auto change = *rc::gen::inRange<std::size_t>(1, count);
  std::set<std::size_t> tested;
  std::size_t decided = 0;
  const Bracket found = bisect(count, [&](std::size_t i) {
    RC_ASSERT(tested.insert(i).second);
    if (untestable.contains(i)) return Health::untestable;
    ++decided;
    return i < change ? Health::good : Health::bad;
  });
  Bracket expected{change - 1, change};
  while (expected.last_good > 0 && untestable.contains(expected.last_good)) --expected.last_good;
  while (expected.first_bad < count - 1 && untestable.contains(expected.first_bad)) ++expected.first_bad;
  RC_ASSERT(found == expected);
  RC_ASSERT(decided <= static_cast<std::size_t>(std::bit_width(count)));
}

}  // namespace
}  // namespace convwatch::agent
