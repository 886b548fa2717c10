#include <gmock/gmock.h>

#include "test/unit/server/detect/series.h"

namespace convwatch::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Series steady(int nights = 20, double noise = 0.005) {
  Series series;
  EXPECT_THAT(series.nights(nights, 1, noise), IsEmpty());
  return series;
}

Observation beside_others(double ms, const char* solver = "110") {
  Observation run = timed(ms, solver);
  run.shared = true;
  return run;
}

TEST(Step, OverwhelmingEvidenceNeedsOnePriorNight) {
  for (const Observation& bad : {timed(7.7), timed(3), timed(1.5, "101")}) {
    Series series;
    series.night(1);
    EXPECT_THAT(series.night(bad), ElementsAre("slowdown confirmed")) << bad.time_ms;
    EXPECT_EQ(series.last().last_good, 1);
    EXPECT_EQ(series.last().first_bad, 2);
    EXPECT_EQ(series.last().ratio, bad.time_ms);
    EXPECT_EQ(series.last().before.time_ms, 1);
  }
}

TEST(Step, ASolverChangeConfirmsWhatWouldBeASuspicion) {
  EXPECT_THAT(steady().night(timed(1.12, "101")), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(steady().night(timed(1.12)), ElementsAre("slowdown suspected"));
  EXPECT_THAT(steady().night(timed(1.01, "101")), ElementsAre("solver_change confirmed"));
}

TEST(Step, ALaterNightConfirmsAndBlamesTheFirst) {
  Series series = steady();
  EXPECT_THAT(series.nights(3, 1.1), ElementsAre("slowdown suspected", "slowdown confirmed"));
  EXPECT_EQ(series.last().first_bad, 21);
  EXPECT_NEAR(*series.last().ratio, 1.1, 0.02);
}

TEST(Step, ASpikeClearsAndDoesNotBlindTheSeries) {
  Series series = steady();
  EXPECT_THAT(series.night(1.6), ElementsAre("slowdown suspected"));
  EXPECT_THAT(series.nights(2, 1), ElementsAre("slowdown cleared"));
  EXPECT_THAT(series.nights(3, 1.1), ElementsAre("slowdown suspected", "slowdown confirmed"));
}

TEST(Step, ARerunSettlesTheSameNight) {
  EXPECT_THAT(steady().build({timed(1.1), timed(1.11)}), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(steady().build({timed(1.1), timed(1)}), ElementsAre("slowdown cleared"));
}

TEST(Step, ALargeChangeIsNotBlamedOnAnEarlierSuspect) {
  Series series = steady();
  series.night(1.1);
  EXPECT_THAT(series.night(8), ElementsAre("slowdown cleared", "slowdown confirmed"));
  EXPECT_EQ(series.last().first_bad, 22);
}

TEST(Step, NorIsAChangeOfSolver) {
  Series series = steady();
  series.night(1.5);
  EXPECT_THAT(series.night(timed(1.55, "101")), ElementsAre("slowdown cleared", "slowdown confirmed"));
  EXPECT_EQ(series.last().first_bad, 22);
  EXPECT_EQ(series.last().after.solver.id, "101");
}

TEST(Step, ASecondStepIsAFindingOfItsOwn) {
  for (const int between : {3, 10, 60}) {
    Series series = steady();
    series.nights(between, 1.2);
    EXPECT_THAT(series.nights(3, 1.44), ElementsAre("slowdown suspected", "slowdown confirmed")) << between;
    EXPECT_NEAR(*series.last().before.time_ms, 1.2, 0.02);
    EXPECT_EQ(series.detector.open_findings().size(), 2);
    EXPECT_THAT(series.nights(5, 1.2), ElementsAre("slowdown fixed"));
    EXPECT_THAT(series.nights(5, 1), ElementsAre("slowdown fixed"));
  }
}

TEST(Step, ASpeedupBecomesTheBaseline) {
  Series series = steady();
  EXPECT_THAT(series.nights(10, 0.7), ElementsAre("speedup suspected", "speedup confirmed"));
  EXPECT_THAT(series.nights(3, 1), ElementsAre("slowdown suspected", "slowdown confirmed"));
}

TEST(Regression, StaysOpenInSilenceUntilItRecovers) {
  for (const double slow : {1.1, 7.7}) {
    Series series = steady();
    series.nights(3, slow);
    EXPECT_THAT(series.nights(300, slow), IsEmpty());
    ASSERT_EQ(series.detector.open_findings().size(), 1);
    EXPECT_NEAR(*series.detector.baseline_ms(), 1, 0.01);
    EXPECT_THAT(series.night(1), ElementsAre("slowdown fixed"));
    EXPECT_THAT(series.nights(50, 1), IsEmpty());
  }
}

TEST(Regression, IsNotClosedByHalfARecovery) {
  Series series = steady();
  series.nights(5, 8);
  EXPECT_THAT(series.nights(10, 1.5), ElementsAre("speedup confirmed"));
  EXPECT_EQ(series.detector.open_findings().size(), 1);
}

TEST(Regression, IsRaisedEachTimeThatItReturns) {
  Series series = steady();
  for (int time = 0; time < 4; ++time) {
    EXPECT_THAT(series.night(timed(8, "101")), ElementsAre("slowdown confirmed")) << time;
    EXPECT_THAT(series.nights(4, 1), ElementsAre("slowdown fixed"));
  }
}

TEST(Regression, AcceptingMovesTheBaseline) {
  Series series = steady();
  series.night(3);
  series.decisions.push_back({FindingKind::slowdown, 21, FindingState::accepted});
  EXPECT_THAT(series.nights(10, 3), IsEmpty());
  EXPECT_THAT(series.detector.open_findings(), IsEmpty());
  EXPECT_NEAR(*series.detector.baseline_ms(), 3, 0.03);
  EXPECT_THAT(series.night(1), ElementsAre("speedup confirmed"));
}

TEST(Creep, OnePercentANightIsOneFinding) {
  for (const int quiet : {0, 20, 100}) {
    for (unsigned seed = 1; seed <= 20; ++seed) {
      Series series(seed);
      series.nights(quiet, 1);
      for (int night = 0; night < 30; ++night) {
        series.nights(1, std::pow(1.01, night));
        if (night == 17) {
          ASSERT_EQ(series.confirmed(), 1) << quiet << " " << seed;
        }
      }
      ASSERT_EQ(series.confirmed(), 1) << quiet << " " << seed;
      const Finding open = series.detector.open_findings().at(0);
      EXPECT_EQ(open.onset, Onset::creep);
      EXPECT_NEAR(static_cast<double>(open.first_bad), quiet + 3, 4);
      EXPECT_THAT(series.nights(5, 1), ElementsAre("slowdown fixed"));
    }
  }
}

TEST(Creep, SlowerThanTheWindowStillShows) {
  Series series = steady();
  for (int night = 0; night < 200; ++night) series.nights(1, std::pow(1.001, night));
  EXPECT_GE(series.confirmed(), 1);
}

TEST(Noise, ANoisySeriesNeedsMore) {
  Series series;
  series.nights(40, 1, 0.08);
  EXPECT_THAT(series.night(1.1), IsEmpty());
  series.nights(3, 1.8, 0.08);
  EXPECT_EQ(series.confirmed(), 1);
}

TEST(Noise, AShortHistoryConfirmsASteadyStepButNotScatter) {
  for (const int before : {1, 2, 3, 5}) {
    Series series = steady(before, 0.003);
    EXPECT_THAT(series.nights(3, 1.2, 0.003), ElementsAre("slowdown suspected", "slowdown confirmed"))
        << before;
  }
  Series scattered;
  for (const double ms : {1.0, 1.01, 1.44, 1.21, 1.42, 1.01}) scattered.night(ms);
  EXPECT_EQ(scattered.confirmed(), 0);
}

TEST(Noise, ScatteredSamplesWeakenAFirstComparison) {
  Series series;
  Observation run = timed(1);
  run.spread = 0.1;
  series.night(run);
  run.time_ms = 1.2;
  EXPECT_THAT(series.build({run, run}), IsEmpty());
}

TEST(Noise, TwoModesAreLearntAndAShiftOfBothIsFound) {
  int alarms = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    Series series(seed);
    std::mt19937 coin(seed);
    const auto nights = [&](int count, double level) {
      for (int i = 0; i < count; ++i) series.nights(1, level * (coin() % 3 == 0 ? 1.2 : 1));
    };
    nights(20, 1);
    series.log.clear();
    nights(100, 1);
    alarms += static_cast<int>(series.confirmed());
    series.log.clear();
    nights(4, 1.7);
    EXPECT_GE(series.confirmed(), 1) << seed;
  }
  EXPECT_LE(alarms, 2);  // in 2,000 nights
}

TEST(Noise, ASharedDeviceConfirmsOnlyASolverChangeOrWhatLasts) {
  Series series = steady();
  EXPECT_THAT(series.build({beside_others(4), beside_others(4)}), ElementsAre("slowdown suspected"));
  EXPECT_THAT(series.night(beside_others(4)), IsEmpty());
  EXPECT_THAT(series.night(beside_others(4)), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(steady().night(beside_others(4, "101")), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(steady().build({beside_others(4), timed(4)}), ElementsAre("slowdown confirmed"));
}

TEST(Noise, ADeviceThatIsAlwaysSharedIsJudgedByItsHistory) {
  Series series;
  for (int night = 0; night < 20; ++night) series.night(beside_others(series.noisy(1)));
  EXPECT_THAT(series.night(beside_others(4)), ElementsAre("slowdown confirmed"));
}

TEST(Cards, AnotherCardMayDifferButNotByAnything) {
  const auto after_card_a = [](double ms) {
    Series series;
    for (int night = 0; night < 20; ++night) series.night(on_card("a", series.noisy(1)));
    for (int night = 0; night < 60; ++night) series.night(on_card("b", series.noisy(ms)));
    return series.confirmed();
  };
  EXPECT_EQ(after_card_a(1.08), 0);
  EXPECT_EQ(after_card_a(1.3), 1);
}

TEST(Cards, ALargeSlowdownIsClosedByARecoveryOnAnotherCard) {
  Series series;
  for (int night = 0; night < 10; ++night) series.night(on_card("a", 1));
  series.night(on_card("a", 4));
  for (int night = 0; night < 10; ++night) series.night(on_card("b", 3.4));
  EXPECT_THAT(series.night(on_card("b", 1)), testing::Contains("slowdown fixed"));
}

TEST(Cards, EachCardOfAPoolHasItsOwnLevel) {
  Series series;
  const auto nights = [&](int count, double level) {
    for (int i = 0; i < count; ++i) {
      series.night(i % 2 == 0 ? on_card("a", series.noisy(level)) : on_card("b", series.noisy(1.08 * level)));
    }
  };
  nights(40, 1);
  EXPECT_EQ(series.confirmed(), 0);
  nights(3, 1.1);
  EXPECT_EQ(series.confirmed(), 1);
  series.log.clear();
  nights(40, 1.1);
  EXPECT_THAT(series.log, IsEmpty());
}

TEST(Thresholds, SetTheSmallestChange) {
  Series tight;
  tight.thresholds.min_change = 0.01;
  tight.nights(20, 1, 0.001);
  EXPECT_THAT(tight.nights(3, 1.03, 0.001), ElementsAre("slowdown suspected", "slowdown confirmed"));
  EXPECT_THAT(steady().nights(40, 1.03), IsEmpty());
  Series loose = steady();
  loose.thresholds.min_change = 2;
  EXPECT_THAT(loose.nights(40, 2.5), IsEmpty());
}

TEST(Thresholds, TheLastMatchingOverrideWins) {
  const std::vector<ThresholdOverride> overrides{{.min_change = 0.1, .sigmas = 5},
                                                 {.target = "mi*", .layer = "conv1", .min_change = 0.2},
                                                 {.layer = "*-wgrad-*", .accuracy_factor = 9}};
  EXPECT_EQ(thresholds_for(overrides, "mi355x", "conv1", "conv-wgrad-x"), (Thresholds{0.2, 5, 9}));
  EXPECT_EQ(thresholds_for(overrides, "h100", "conv1", "conv-fwd-x"), (Thresholds{0.1, 5}));
}

}  // namespace
}  // namespace convwatch::server
