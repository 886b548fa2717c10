#include <gtest/gtest.h>

#include "test/unit/server/detect/series.h"

namespace convwatch::server {
namespace {

using Words = TestSeries::Words;

Observation controlled(double ms, double ratio, double reach = 1.01) {
  Observation run = timed(ms);
  run.control = {ratio, ratio / reach, ratio * reach};
  return run;
}

TestSeries steady() {
  TestSeries series;
  series.nights(10, 1);
  return series;
}

TEST(Control, ProvesWhatASharedCardCannot) {
  Observation shared = timed(1.5);
  shared.shared = true;
  EXPECT_EQ(steady().build({shared, shared}), Words{"slowdown suspected"});
  EXPECT_EQ(steady().build({shared, controlled(1.5, 1.5)}), Words{"slowdown confirmed"});
}

TEST(Control, ASlowMachineIsClearedEachNightAndHidesNoLaterLoss) {
  TestSeries series = steady();
  for (int night = 0; night < 40; ++night)
    EXPECT_EQ(series.build({timed(1.4), controlled(1.4, 1)}), Words{"slowdown cleared"});
  series.detector = Detector::load(series.detector.save()).value();
  EXPECT_EQ(series.build({timed(1.2), timed(1.2)}), Words{"slowdown confirmed"});
  EXPECT_NEAR(series.last().ratio.value(), 1.2, 0.03);
}

TEST(Control, ClearsASuspicionOfAnEarlierNightEvenUnderAFurtherStep) {
  for (const double ms : {1.3, 1.7}) {
    TestSeries series = steady();
    EXPECT_EQ(series.night(1.3), Words{"slowdown suspected"});
    series.build({timed(ms), controlled(ms, 1)});
    EXPECT_TRUE(series.open().empty());
    EXPECT_EQ(series.nights(5, 1), Words{});
    EXPECT_EQ(series.confirmed(), 0);
  }
}

TEST(Control, AnUnclearOneHoldsTheHistoryBackOnlyIfItShowsLittle) {
  EXPECT_EQ(steady().build({timed(3), controlled(3, 1, 2)}), Words{"slowdown suspected"});
  EXPECT_EQ(steady().build({timed(3), controlled(3, 3, 100)}), Words{"slowdown confirmed"});
}

TEST(Control, AWildRatioOfAnUnclearOneDoesNotConfirmASmallRise) {
  TestSeries series = steady();
  for (int night = 0; night < 2; ++night) series.build({timed(1.3), controlled(1.3, 2, 4)});
  EXPECT_EQ(series.confirmed(), 0);
}

TEST(Control, OneThatOnlyLeansLetsTheHistoryConfirmWhatLasts) {
  TestSeries series = steady();
  for (int night = 1; night <= 4; ++night) {
    series.build({timed(1.3), controlled(1.3, 1.3, 1.5)});
    EXPECT_EQ(series.confirmed(), night == 4 ? 1 : 0);
  }
}

TEST(Control, NeverEndsAConfirmedSlowdownNorProvesItTwice) {
  TestSeries series = steady();
  EXPECT_EQ(series.night(2), Words{"slowdown confirmed"});
  series.nights(5, 2);
  EXPECT_EQ(series.build({timed(2), controlled(2, 1)}), Words{});
  EXPECT_EQ(series.build({timed(2.6), controlled(2.6, 1)}), Words{"slowdown cleared"});
  EXPECT_EQ(series.build({timed(2.6), controlled(2, 2)}), Words{"slowdown suspected"});
  EXPECT_EQ(series.confirmed(), 1);
  EXPECT_FALSE(series.open().front().fixed_at);
}

TEST(Control, ARatioThatEqualsAnOldLossNeitherProvesNorClears) {
  for (const double ms : {1.32, 1.44, 1.7}) {
    TestSeries series = steady();
    series.nights(6, 1.2);
    EXPECT_EQ(series.build({timed(ms), timed(ms), controlled(ms, 1.2)}), Words{"slowdown suspected"}) << ms;
    EXPECT_EQ(series.night(1.2), Words{"slowdown cleared"}) << ms;
    EXPECT_EQ(series.build({timed(ms), controlled(ms, ms)}), Words{"slowdown confirmed"}) << ms;
  }
}

TEST(Control, OneFromBeforeASpeedupDoesNotHideItsLoss) {
  for (const double gained : {0.85, 0.5, 0.1}) {
    for (const double ms : {gained * 1.15, 1.0, 1.03}) {
      TestSeries series = steady();
      series.nights(8, gained);
      series.detector = Detector::load(series.detector.save()).value();
      EXPECT_EQ(series.build({timed(ms), controlled(ms, ms)}), Words{"slowdown suspected"})
          << gained << " " << ms;
      for (int night = 0; night < 3; ++night) series.build({timed(ms), controlled(ms, ms)});
      EXPECT_EQ(series.confirmed(), 1) << gained << " " << ms;
    }
  }
}

TEST(Control, OneFromBeforeANewSolverDoesNotDelayItsLoss) {
  TestSeries series = steady();
  for (int night = 0; night < 5; ++night) series.night(timed(0.1, "137"));
  EXPECT_EQ(series.build({timed(1), controlled(1, 1)}), Words{"slowdown confirmed"});
}

TEST(Control, StillClearsASlowMachineAfterASpeedup) {
  TestSeries series = steady();
  series.nights(8, 0.5);
  EXPECT_EQ(series.build({timed(0.7), controlled(0.7, 1)}), Words{"slowdown cleared"});
}

TEST(Control, TheNarrowestCountsInAnyOrder) {
  EXPECT_EQ(steady().build({timed(1.3), controlled(1.3, 1, 1.1), controlled(1.3, 1.3)}),
            Words{"slowdown confirmed"});
  EXPECT_EQ(steady().build({controlled(1.3, 1.3), controlled(1.3, 1, 1.1), timed(1.3)}),
            Words{"slowdown confirmed"});
}

TEST(Control, DoesNotClearCreep) {
  TestSeries series = steady();
  for (int night = 1; night < 40; ++night) {
    const double ms = std::pow(1.005, night);
    series.build({timed(series.noisy(ms, 0.001)), controlled(ms, 1.005)});
  }
  EXPECT_EQ(series.confirmed(), 1);
}

}  // namespace
}  // namespace convwatch::server
