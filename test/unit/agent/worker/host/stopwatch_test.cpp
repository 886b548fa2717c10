#include "agent/worker/device/host/stopwatch.h"

#include <gtest/gtest.h>

#include <array>
#include <thread>

namespace convwatch::agent {
namespace {

TEST(Stopwatch, WaitsForACpuDoNotCount) {
  EXPECT_EQ(without_waits(10, std::array{ThreadTimes{2, 8}}), 2);
  EXPECT_EQ(without_waits(10, std::array{ThreadTimes{2, 3}, ThreadTimes{2, 4}}), 3);
}

TEST(Stopwatch, OverlappingWaitsLeaveTheLongestRun) {
  EXPECT_EQ(without_waits(10, std::array{ThreadTimes{2, 8}, ThreadTimes{3, 7}}), 3);
}

TEST(Stopwatch, WithoutWaitsOrStatisticsItGivesTheElapsedTime) {
  EXPECT_EQ(without_waits(10, std::array{ThreadTimes{10.5, 0}, ThreadTimes{-50, -50}}), 10);
  EXPECT_EQ(without_waits(10, {}), 10);
}

TEST(Stopwatch, SleepCounts) {
  Stopwatch stopwatch;
  double longest_ms = 0;
  for (int i = 0; i < 5; ++i) {
    const auto sleep = [] { std::this_thread::sleep_for(std::chrono::milliseconds(10)); };
    longest_ms = std::max(longest_ms, stopwatch.milliseconds(sleep));
  }
  EXPECT_GT(longest_ms, 9);
}

}  // namespace
}  // namespace convwatch::agent
