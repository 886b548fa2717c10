#include <gmock/gmock.h>

#include <limits>

#include "test/unit/server/detect/series.h"

namespace convwatch::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Observation with_rival(double ms, double rival_ms, Status status = Status::ok) {
  Result result;
  result.solver = {"110"};
  result.time_ms = {ms};
  result.candidates = {{.status = status, .solver = {"156"}, .time_ms = {rival_ms}}};
  return observe(result, 0);
}

TEST(WrongResult, IsConfirmedWithoutHistoryAndReportedOnce) {
  Series series;
  EXPECT_THAT(series.night(with_status(Status::wrong, 1)), ElementsAre("wrong_result confirmed"));
  EXPECT_THAT(series.night(with_status(Status::wrong, 9)), IsEmpty());
  EXPECT_EQ(series.detector.baseline_ms(), std::nullopt);
}

TEST(WrongResult, ItsTimeIsNeverABaseline) {
  Series series;
  series.nights(5, 1);
  for (int night = 0; night < 40; ++night) series.night(with_status(Status::wrong, 0.2));
  EXPECT_THAT(series.night(1), ElementsAre("wrong_result fixed", "corrected confirmed"));
  EXPECT_THAT(series.nights(10, 1), IsEmpty());
}

TEST(WrongResult, CorrectButSlowerIsNoSlowdown) {
  Series series;
  series.night(with_status(Status::wrong, 2));
  EXPECT_THAT(series.night(timed(20, "101")), ElementsAre("wrong_result fixed", "corrected confirmed"));
  EXPECT_EQ(series.last().ratio, 10);
  EXPECT_FALSE(is_regression(series.last().kind));
}

TEST(WrongResult, SlowerThanWhenLastCorrectIsASlowdownThatSaysSo) {
  Series series;
  series.nights(5, 1);
  series.night(with_status(Status::wrong, 0.5));
  EXPECT_THAT(series.night(timed(4, "101")), ElementsAre("wrong_result fixed", "slowdown confirmed"));
  EXPECT_EQ(series.last().onset, Onset::correction);
  EXPECT_EQ(series.last().last_good, 5);
}

TEST(WrongResult, ACorrectRerunDoesNotExcuseIt) {
  EXPECT_THAT(Series().build({timed(1), with_status(Status::wrong, 1)}),
              ElementsAre("wrong_result confirmed"));
}

TEST(Failure, IsOneFindingUntilTheProblemRunsAgain) {
  for (const Status status :
       {Status::crashed, Status::timeout, Status::error, Status::unsupported, Status::out_of_memory}) {
    Series series;
    series.night(1);
    EXPECT_THAT(series.night(with_status(status)), ElementsAre("failure confirmed"));
    EXPECT_THAT(series.night(with_status(status)), IsEmpty());
    EXPECT_THAT(series.night(1), ElementsAre("failure fixed"));
  }
}

TEST(Failure, WhatNeverRanIsASkip) {
  Series series;
  EXPECT_THAT(series.night(with_status(Status::unsupported)), IsEmpty());
  EXPECT_THAT(series.night(with_status(Status::out_of_memory)), IsEmpty());
  EXPECT_THAT(series.build({}), IsEmpty());
}

TEST(Missing, OpensOnceAndClosesOnReturn) {
  Series series;
  series.night(1);
  EXPECT_THAT(series.build({}), ElementsAre("missing confirmed"));
  EXPECT_THAT(series.build({}), IsEmpty());
  EXPECT_THAT(series.night(1), ElementsAre("missing fixed"));
}

TEST(Accuracy, APassingErrorThatGrowsIsALoss) {
  for (const auto& [good, bad] : {std::pair(1e-6, 1e-3), std::pair(1.7e-3, 0.017)}) {
    Series series;
    series.night(timed(1, "110", good));
    EXPECT_THAT(series.night(timed(1, "110", bad)), ElementsAre("accuracy_loss confirmed"));
    EXPECT_NEAR(*series.last().ratio, bad / good, 1e-6);
    for (int night = 0; night < 50; ++night) EXPECT_THAT(series.night(timed(1, "110", bad)), IsEmpty());
    EXPECT_THAT(series.night(timed(1, "110", good)), ElementsAre("accuracy_loss fixed"));
  }
}

TEST(Accuracy, ScatterExactnessAndAnotherMetricAreNoLoss) {
  Series series;
  for (const double error : {0.0, 1e-7, 5e-7, 2e-7, 1e-6, 0.0, 9e-7}) {
    EXPECT_THAT(series.night(timed(1, "110", error)), IsEmpty()) << error;
  }
  Observation imported = timed(1);
  imported.error = {Metric::miopen_rms, 1e-2};
  EXPECT_THAT(series.night(imported), IsEmpty());
}

TEST(Accuracy, SlowGrowthAddsUp) {
  Series series;
  for (int night = 0; night < 25; ++night) series.night(timed(1, "110", 1e-5 * std::pow(1.1, night)));
  EXPECT_EQ(series.confirmed(FindingKind::accuracy_loss), 1);
}

TEST(Accuracy, AnInfiniteErrorHasNoRatio) {
  Series series;
  series.night(1);
  EXPECT_THAT(series.night(timed(1, "110", std::numeric_limits<double>::infinity())),
              ElementsAre("accuracy_loss confirmed"));
  EXPECT_EQ(series.last().ratio, std::nullopt);
}

TEST(Pick, AGapThatGrowsIsFlaggedAndOneThatStaysIsNot) {
  Series series;
  for (int night = 0; night < 10; ++night) EXPECT_THAT(series.night(with_rival(1, 0.9)), IsEmpty());
  EXPECT_THAT(series.night(with_rival(1, 0.5)), ElementsAre("slow_pick confirmed"));
  EXPECT_EQ(series.last().ratio, 2);
  EXPECT_EQ(series.last().before.solver.id, "156");
  EXPECT_THAT(series.night(1), IsEmpty());  // without candidates nothing is known
  EXPECT_THAT(series.night(with_rival(1, 0.9)), ElementsAre("slow_pick fixed"));
}

TEST(Pick, ASlowdownIsNotReportedTwice) {
  Series series;
  series.night(with_rival(1, 1.2));
  EXPECT_THAT(series.night(with_rival(8, 1.2)), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(series.night(with_rival(8, 1.2)), IsEmpty());
}

TEST(Pick, AWrongCandidateIsReportedOnceAndIsNeverTheBest) {
  Series series;
  series.night(with_rival(1, 2));
  EXPECT_THAT(series.night(with_rival(1, 0.1, Status::wrong)), ElementsAre("wrong_candidate confirmed"));
  EXPECT_THAT(series.night(with_rival(1, 0.1, Status::wrong)), IsEmpty());
  EXPECT_THAT(series.night(with_rival(1, 2)), ElementsAre("wrong_candidate fixed"));
}

}  // namespace
}  // namespace convwatch::server
