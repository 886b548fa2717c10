#include <gmock/gmock.h>

#include "test/unit/server/detect/series.h"

namespace convwatch::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TestSeries steady(int nights = 20, double noise = 0.005) {
  TestSeries series;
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
    TestSeries series;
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
  TestSeries series = steady();
  EXPECT_THAT(series.nights(3, 1.1), ElementsAre("slowdown suspected", "slowdown confirmed"));
  EXPECT_EQ(series.last().first_bad, 21);
  EXPECT_NEAR(*series.last().ratio, 1.1, 0.02);
}

TEST(Step, ASpikeClearsAndDoesNotBlindTheSeries) {
  TestSeries series = steady();
  EXPECT_THAT(series.night(1.6), ElementsAre("slowdown suspected"));
  EXPECT_THAT(series.nights(2, 1), ElementsAre("slowdown cleared"));
  EXPECT_THAT(series.nights(3, 1.1), ElementsAre("slowdown suspected", "slowdown confirmed"));
}

TEST(Step, ARerunSettlesTheSameNight) {
  EXPECT_THAT(steady().build({timed(1.1), timed(1.11)}), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(steady().build({timed(1.1), timed(1)}), ElementsAre("slowdown cleared"));
}

TEST(Step, ALargeChangeIsNotBlamedOnAnEarlierSuspect) {
  TestSeries series = steady();
  series.night(1.1);
  EXPECT_THAT(series.night(8), ElementsAre("slowdown confirmed"));
  EXPECT_EQ(series.last().first_bad, 22);
  EXPECT_THAT(series.nights(20, 8), IsEmpty());
  EXPECT_THAT(series.night(1), ElementsAre("slowdown cleared", "slowdown fixed"));
}

TEST(Step, NorIsAChangeOfSolver) {
  TestSeries series = steady();
  series.night(1.5);
  EXPECT_THAT(series.night(timed(1.55, "101")), ElementsAre("slowdown cleared", "slowdown confirmed"));
  EXPECT_EQ(series.last().first_bad, 22);
  EXPECT_EQ(series.last().after.solver.id, "101");
}

TEST(Step, ASecondStepIsAFindingOfItsOwn) {
  for (const int between : {3, 10, 60}) {
    TestSeries series = steady();
    series.nights(between, 1.2);
    EXPECT_THAT(series.nights(3, 1.44), ElementsAre("slowdown suspected", "slowdown confirmed")) << between;
    EXPECT_NEAR(*series.last().before.time_ms, 1.2, 0.02);
    EXPECT_EQ(series.detector.open_findings().size(), 2);
    EXPECT_THAT(series.nights(5, 1.2), ElementsAre("slowdown fixed"));
    EXPECT_THAT(series.nights(5, 1), ElementsAre("slowdown fixed"));
  }
}

TEST(Step, ASpeedupBecomesTheBaseline) {
  TestSeries series = steady();
  EXPECT_THAT(series.nights(10, 0.7), ElementsAre("speedup suspected", "speedup confirmed"));
  EXPECT_THAT(series.nights(3, 1), ElementsAre("slowdown suspected", "slowdown confirmed"));
}

TEST(Regression, StaysOpenInSilenceUntilItRecovers) {
  for (const double slow : {1.1, 7.7}) {
    TestSeries series = steady();
    series.nights(3, slow);
    EXPECT_THAT(series.nights(300, slow), IsEmpty());
    ASSERT_EQ(series.detector.open_findings().size(), 1);
    EXPECT_NEAR(*series.detector.baseline_ms(), 1, 0.01);
    EXPECT_THAT(series.night(1), ElementsAre("slowdown fixed"));
    EXPECT_THAT(series.nights(50, 1), IsEmpty());
  }
}

TEST(Regression, IsNotClosedByHalfARecovery) {
  TestSeries series = steady();
  series.nights(5, 8);
  EXPECT_THAT(series.nights(10, 1.5), ElementsAre("speedup confirmed"));
  EXPECT_EQ(series.detector.open_findings().size(), 1);
}

TEST(Regression, IsRaisedEachTimeThatItReturns) {
  TestSeries series = steady();
  for (int time = 0; time < 4; ++time) {
    EXPECT_THAT(series.night(timed(8, "101")), ElementsAre("slowdown confirmed")) << time;
    EXPECT_THAT(series.nights(4, 1), ElementsAre("slowdown fixed"));
  }
}

TEST(Regression, TheBaselineSkipsWhatWasAccepted) {
  TestSeries series = steady();
  series.nights(10, 3);
  series.nights(10, 9);
  EXPECT_NEAR(*series.detector.baseline_ms(), 1, 0.01);
  EXPECT_NEAR(*series.detector.baseline_ms(std::array<BuildId, 1>{21}), 3, 0.03);
  EXPECT_NEAR(*series.detector.baseline_ms(std::array<BuildId, 2>{21, 31}), 9, 0.09);
}

TEST(Regression, EndlessStepsKeepABoundedStateAndTheWholeLoss) {
  TestSeries series = steady();
  for (int step = 1; step <= 30; ++step) series.nights(4, std::pow(1.3, step));
  EXPECT_EQ(series.open().size(), 8);
  EXPECT_NEAR(*series.open().back().present().time_ms / std::pow(1.3, 30), 1, 0.02);
}

TEST(Blame, AStepBehindASuspicionHasItsOwnNightAndMeasuredTimes) {
  TestSeries series = steady();
  const double good = *series.detector.last_good_reading().time_ms;
  EXPECT_THAT(series.night(1.12), ElementsAre("slowdown suspected"));
  EXPECT_EQ(series.last().first_bad, 21);
  EXPECT_EQ(series.last().before.time_ms, good);
  EXPECT_THAT(series.night(1.9), ElementsAre("slowdown confirmed"));
  EXPECT_EQ(series.last().first_bad, 22);
  EXPECT_EQ(series.last().before.time_ms, 1.12);
  EXPECT_EQ(series.last().after.time_ms, 1.9);
  EXPECT_EQ(series.open().size(), 2);
  EXPECT_THAT(series.night(1.12), ElementsAre("slowdown fixed", "slowdown confirmed"));
  EXPECT_EQ(series.last().first_bad, 21);
}

TEST(Blame, AStepBehindAConfirmedOneStartsFromIt) {
  TestSeries series = steady();
  series.build({timed(1.12), timed(1.121)});
  series.build({timed(1.9), timed(1.901)});
  const std::vector<Finding> open = series.open();
  ASSERT_EQ(open.size(), 2);
  EXPECT_EQ(open[0].first_bad, 21);
  EXPECT_EQ(open[1].first_bad, 22);
  EXPECT_EQ(open[1].before.time_ms, 1.12);
}

TEST(Blame, ASpikeTheNightBeforeIsNotTheStep) {
  TestSeries series = steady();
  series.night(1.5);
  series.nights(4, 1.1);
  ASSERT_EQ(series.open().size(), 1);
  EXPECT_EQ(series.open()[0].first_bad, 22);
}

TEST(Blame, GoesBackToAnUnfamiliarCardThatRanTheFirstBadNight) {
  TestSeries series;
  for (int night = 0; night < 20; ++night) series.night(on_card("a", series.noisy(1)));
  EXPECT_THAT(series.night(on_card("b", 1.1)), IsEmpty());
  series.build({on_card("a", 1.101), on_card("a", 1.102)});
  ASSERT_EQ(series.confirmed(), 1);
  EXPECT_EQ(series.last().first_bad, 21);
  EXPECT_EQ(series.last().after.time_ms, 1.101);
}

TEST(Now, FollowsAPartialFixOnItsFirstNight) {
  TestSeries series;
  series.nights(10, 5.5);
  for (int night = 0; night < 3; ++night) series.night(2794);
  EXPECT_EQ(series.open().at(0).now, std::nullopt);
  series.night(11);
  const Finding open = series.open().at(0);
  EXPECT_EQ(open.after.time_ms, 2794);
  EXPECT_EQ(open.present().time_ms, 11);
  EXPECT_EQ(open.now_since, 14);
  EXPECT_EQ(open.changed_at, 14);
  series.log.clear();
  series.nights(200, 11, 0.01);
  EXPECT_THAT(series.log, IsEmpty());
}

TEST(Now, FollowsAChangeOfSolverAndMoreCreep) {
  TestSeries series = steady();
  series.night(timed(3, "101"));
  series.night(timed(3.01, "102"));
  EXPECT_EQ(series.open().at(0).present().solver.id, "102");

  TestSeries creeping = steady();
  for (int night = 0; night < 60; ++night) creeping.nights(1, std::pow(1.01, night));
  creeping.nights(30, 1.8);
  ASSERT_EQ(creeping.open().size(), 1);
  EXPECT_NEAR(*creeping.open()[0].present().time_ms, 1.8, 0.1);
}

TEST(Now, StackedCostsAddUpToTheLoss) {
  TestSeries series = steady();
  for (const double ms : {2.0, 1.4, 3.0, 9.0, 5.0, 2.0, 1.2}) {
    series.nights(8, ms);
    double cost = 0;
    for (const Finding& open : series.open()) cost += *open.present().time_ms - *open.before.time_ms;
    EXPECT_NEAR(cost, ms - 1, 0.03 * ms) << ms;
  }
}

TEST(Silence, ASecondModeThatBecomesPermanentIsASlowdown) {
  TestSeries series;
  for (int night = 0; night < 60; ++night) series.nights(1, night % 4 == 1 ? 1.2 : 1);
  ASSERT_THAT(series.open(), IsEmpty());
  series.nights(12, 1.2);
  ASSERT_EQ(series.open().size(), 1);
  EXPECT_EQ(series.open()[0].first_bad, 61);
  EXPECT_EQ(series.open()[0].confidence(), Confidence::confirmed);
}

TEST(Silence, TheBaselineDoesNotSwallowAStepThatNoSingleNightShows) {
  int found = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    TestSeries series(seed);
    series.nights(30, 1, 0.03);
    series.nights(60, 1.13, 0.03);
    found += std::ranges::count(series.open(), Confidence::confirmed, &Finding::confidence) == 1;
  }
  EXPECT_GE(found, 19);
}

TEST(Silence, FasterRunsDoNotOutvoteASlowSolver) {
  TestSeries series = steady();
  const std::vector<Observation> mixed{timed(1), timed(1.001), timed(1.002), timed(40, "102")};
  EXPECT_THAT(series.build(mixed), ElementsAre("slowdown confirmed"));
  for (int night = 0; night < 10; ++night) EXPECT_THAT(series.build(mixed), IsEmpty());
  EXPECT_THAT(series.build({timed(1), timed(1.001)}), IsEmpty());  // may be just the runs that it spared
  EXPECT_THAT(series.build({timed(1), timed(1.001)}), ElementsAre("slowdown fixed"));
}

TEST(Silence, NeitherAnotherSolverNorASeveralfoldChangeIsASecondMode) {
  for (const Observation& bad : {timed(50, "2"), timed(1.2, "2"), timed(3)}) {
    TestSeries series = steady(10);
    for (int time = 0; time < 12; ++time) {
      ASSERT_THAT(series.night(bad), ElementsAre("slowdown confirmed")) << bad.time_ms << " " << time;
      ASSERT_THAT(series.nights(1, 1), ElementsAre("slowdown fixed")) << bad.time_ms << " " << time;
    }
  }
}

TEST(Silence, ASecondModeThatLastsIsBlamedOnItsLastStay) {
  TestSeries series = steady(10);
  for (const double ms : {1.4, 1.0, 1.4, 1.0, 1.4, 1.0}) series.nights(1, ms);
  for (const int nights : {4, 40}) {
    series.nights(nights, 1.4);
    ASSERT_EQ(series.confirmed(), 1);
    EXPECT_EQ(series.open().at(0).first_bad, 17);
  }
}

TEST(Silence, HalfOfTheRunsAreNotOutvotedSeveralfold) {
  for (const char* card : {"a", "b"}) {
    TestSeries series;
    for (int night = 0; night < 10; ++night) series.build({on_card("a", 1), on_card(card, 1)});
    const Observation good = on_card("a", 1);
    const Observation bad = on_card(card, 3);
    EXPECT_THAT(TestSeries(series).build({good, bad, bad}), ElementsAre("slowdown confirmed"));
    EXPECT_THAT(TestSeries(series).build({good, bad, on_card(card, 1)}), ElementsAre("slowdown cleared"));
    EXPECT_THAT(series.build({good, bad}), ElementsAre("slowdown suspected"));
    EXPECT_THAT(series.build({good, bad}), ElementsAre("slowdown confirmed"));
    EXPECT_EQ(series.last().first_bad, 11);
    for (int night = 0; night < 10; ++night) {
      EXPECT_THAT(TestSeries(series).night(good), IsEmpty());  // the slow suite is yet to come
      EXPECT_THAT(series.build({good, bad}), IsEmpty());
    }
    EXPECT_THAT(series.build({good, on_card(card, 1)}), ElementsAre("slowdown fixed"));
  }
}

TEST(Blame, LeavesOutASmallShiftThatCameBefore) {
  TestSeries series = steady(10);
  for (const double ms : {1.03, 1.03, 1.03, 1.15, 1.15}) series.night(ms);
  EXPECT_EQ(series.open().at(0).before.time_ms, 1.03);
}

TEST(Creep, OnePercentANightIsOneFinding) {
  for (const int quiet : {0, 20, 100}) {
    for (unsigned seed = 1; seed <= 20; ++seed) {
      TestSeries series(seed);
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
  TestSeries series = steady();
  for (int night = 0; night < 200; ++night) series.nights(1, std::pow(1.001, night));
  EXPECT_GE(series.confirmed(), 1);
}

TEST(Noise, ANoisySeriesNeedsMore) {
  TestSeries series;
  series.nights(40, 1, 0.08);
  EXPECT_THAT(series.night(1.1), IsEmpty());
  series.nights(3, 1.8, 0.08);
  EXPECT_EQ(series.confirmed(), 1);
}

TEST(Noise, AShortHistoryConfirmsASteadyStepButNotScatter) {
  for (const int before : {1, 2, 3, 5}) {
    TestSeries series = steady(before, 0.003);
    EXPECT_THAT(series.nights(3, 1.2, 0.003), ElementsAre("slowdown suspected", "slowdown confirmed"))
        << before;
  }
  TestSeries scattered;
  for (const double ms : {1.0, 1.01, 1.44, 1.21, 1.42, 1.01}) scattered.night(ms);
  EXPECT_EQ(scattered.confirmed(), 0);
}

TEST(Noise, ScatteredSamplesWeakenAFirstComparison) {
  TestSeries series;
  Observation run = timed(1);
  run.spread = 0.1;
  series.night(run);
  run.time_ms = 1.2;
  EXPECT_THAT(series.build({run, run}), IsEmpty());
}

TEST(Noise, TwoModesAreLearntAndAShiftOfBothIsFound) {
  int alarms = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    TestSeries series(seed);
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
  TestSeries series = steady();
  EXPECT_THAT(series.build({beside_others(4), beside_others(4)}), ElementsAre("slowdown suspected"));
  EXPECT_THAT(series.night(beside_others(4)), IsEmpty());
  EXPECT_THAT(series.night(beside_others(4)), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(steady().night(beside_others(4, "101")), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(steady().build({beside_others(4), timed(4)}), ElementsAre("slowdown confirmed"));
}

TEST(Noise, ADeviceThatIsAlwaysSharedIsJudgedByItsHistory) {
  TestSeries series;
  for (int night = 0; night < 20; ++night) series.night(beside_others(series.noisy(1)));
  EXPECT_THAT(series.night(beside_others(4)), ElementsAre("slowdown confirmed"));
}

TEST(Cards, AnotherCardMayDifferButNotByAnything) {
  const auto after_card_a = [](double ms) {
    TestSeries series;
    for (int night = 0; night < 20; ++night) series.night(on_card("a", series.noisy(1)));
    for (int night = 0; night < 60; ++night) series.night(on_card("b", series.noisy(ms)));
    return series.confirmed();
  };
  EXPECT_EQ(after_card_a(1.08), 0);
  EXPECT_EQ(after_card_a(1.3), 1);
}

TEST(Cards, RerunsOnAStrangerConfirmWhatNoCardExplains) {
  TestSeries series;
  for (int night = 0; night < 8; ++night) series.night(on_card("a", 1));
  series.build({on_card("b", 1.34), on_card("b", 1.341), on_card("b", 1.339)});
  EXPECT_EQ(series.confirmed(), 1);
}

TEST(Cards, ALargeSlowdownIsClosedByARecoveryOnAnotherCard) {
  TestSeries series;
  for (int night = 0; night < 10; ++night) series.night(on_card("a", 1));
  series.night(on_card("a", 4));
  for (int night = 0; night < 10; ++night) series.night(on_card("b", 3.4));
  EXPECT_THAT(series.night(on_card("b", 1)), testing::Contains("slowdown fixed"));
}

TEST(Cards, EachCardOfAPoolHasItsOwnLevel) {
  TestSeries series;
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
  TestSeries tight;
  tight.thresholds.min_change = 0.01;
  tight.nights(20, 1, 0.001);
  EXPECT_THAT(tight.nights(3, 1.03, 0.001), ElementsAre("slowdown suspected", "slowdown confirmed"));
  EXPECT_THAT(steady().nights(40, 1.03), IsEmpty());
  TestSeries loose = steady();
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
