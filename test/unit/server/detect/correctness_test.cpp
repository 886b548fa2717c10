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
  TestSeries series;
  EXPECT_THAT(series.night(with_status(Status::wrong, 1)), ElementsAre("wrong_result confirmed"));
  EXPECT_THAT(series.night(with_status(Status::wrong, 9)), IsEmpty());
  EXPECT_EQ(series.detector.baseline_ms(), std::nullopt);
}

TEST(WrongResult, ItsTimeIsNeverABaseline) {
  TestSeries series;
  series.nights(5, 1);
  for (int night = 0; night < 40; ++night) series.night(with_status(Status::wrong, 0.2));
  EXPECT_THAT(series.night(1), ElementsAre("wrong_result fixed", "corrected confirmed"));
  EXPECT_THAT(series.nights(10, 1), IsEmpty());
}

TEST(WrongResult, CorrectButSlowerIsNoSlowdown) {
  TestSeries series;
  series.night(with_status(Status::wrong, 2));
  EXPECT_THAT(series.night(timed(20, "101")), ElementsAre("wrong_result fixed", "corrected confirmed"));
  EXPECT_EQ(series.last().ratio, 10);
  EXPECT_FALSE(is_regression(series.last().kind));
}

TEST(WrongResult, SlowerThanWhenLastCorrectIsASlowdownThatSaysSo) {
  TestSeries series;
  series.nights(5, 1);
  series.night(with_status(Status::wrong, 0.5));
  EXPECT_THAT(series.night(timed(4, "101")), ElementsAre("wrong_result fixed", "slowdown confirmed"));
  EXPECT_EQ(series.last().onset, Onset::correction);
  EXPECT_EQ(series.last().last_good, 5);
}

TEST(WrongResult, ACorrectRerunDoesNotExcuseIt) {
  EXPECT_THAT(TestSeries().build({timed(1), with_status(Status::wrong, 1)}),
              ElementsAre("wrong_result confirmed"));
}

Observation wrong(const char* solver, double error) {
  Observation run = timed(1, solver, error);
  run.status = Status::wrong;
  return run;
}

TEST(WrongResult, FollowsItsWorstRunButNotNoise) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  TestSeries series;
  series.night(wrong("110", 0.002));
  series.night(wrong("110", 0.003));
  EXPECT_EQ(series.log.size(), 1);
  series.night(wrong("110", 0.005));
  EXPECT_EQ(series.last().present().error->value, 0.005);
  series.night(wrong("156", 0.005));
  EXPECT_EQ(series.last().present().solver.id, "156");
  series.build({wrong("156", 0.9), wrong("157", nan), timed(1)});
  EXPECT_EQ(series.last().present().solver.id, "157");
  EXPECT_EQ(series.last().now_since, 5);
  EXPECT_EQ(series.last().after.error->value, 0.002);
  series.night(wrong("157", nan));
  EXPECT_EQ(series.log.size(), 4);
}

TEST(WrongResult, EndsWithoutACorrectRunOnlyWhereAFailureTakesOver) {
  TestSeries series;
  series.night(wrong("110", 1));
  EXPECT_THAT(series.night(with_status(Status::unsupported)),
              ElementsAre("wrong_result fixed", "failure confirmed"));
  TestSeries crashing;
  crashing.night(wrong("110", 1));
  EXPECT_THAT(crashing.night(with_status(Status::crashed)), ElementsAre("failure confirmed"));
}

TEST(WrongResult, IsNotFixedByAResultThatWasNeverVerified) {
  TestSeries series;
  series.night(wrong("110", 0.5));
  EXPECT_THAT(series.night(with_status(Status::ok, 1)), IsEmpty());
  EXPECT_THAT(series.night(1), ElementsAre("wrong_result fixed"));
  series.night(with_status(Status::wrong, 1));
  EXPECT_THAT(series.night(with_status(Status::ok, 1)), ElementsAre("wrong_result fixed"));
}

TEST(Pick, AWrongCandidateIsNotFixedByFailingOrGoingUnverified) {
  Observation run = with_rival(1, 2, Status::wrong);
  run.wrong_candidates.at(0).error = {Metric::rel_l2, 0.5};
  TestSeries series;
  series.night(run);
  for (const Status status : {Status::crashed, Status::timeout, Status::error, Status::ok})
    EXPECT_THAT(series.night(with_rival(1, 2, status)), IsEmpty());
  EXPECT_THAT(series.night(with_rival(1, 2, Status::unsupported)), ElementsAre("wrong_candidate fixed"));
}

TEST(Failure, ACrashBehindARefusalIsAFindingOfItsOwn) {
  TestSeries series;
  series.night(1);
  series.night(with_status(Status::unsupported));
  EXPECT_THAT(series.night(with_status(Status::crashed)), ElementsAre("failure confirmed"));
  EXPECT_THAT(series.night(with_status(Status::timeout)), IsEmpty());
  EXPECT_EQ(series.last().first_bad, 3);
  EXPECT_EQ(series.last().present().status, Status::timeout);
  EXPECT_THAT(series.night(1), ElementsAre("failure fixed", "failure fixed"));
}

TEST(Failure, ACorrectRunExcusesAllButACrash) {
  EXPECT_THAT(TestSeries().build({timed(1), with_status(Status::timeout)}), ElementsAre("failure fixed"));
  EXPECT_THAT(TestSeries().build({timed(1), with_status(Status::crashed)}), ElementsAre("failure confirmed"));
}

TEST(Failure, ACrashIsNotFixedByARefusal) {
  TestSeries series;
  series.night(with_status(Status::crashed));
  EXPECT_THAT(series.night(with_status(Status::unsupported)), IsEmpty());
  EXPECT_EQ(series.open(FindingKind::failure).at(0).present().status, Status::unsupported);
}

TEST(Failure, IsOneFindingUntilTheProblemRunsAgain) {
  for (const Status status :
       {Status::crashed, Status::timeout, Status::error, Status::unsupported, Status::out_of_memory}) {
    TestSeries series;
    series.night(1);
    EXPECT_THAT(series.night(with_status(status)), ElementsAre("failure confirmed"));
    EXPECT_THAT(series.night(with_status(status)), IsEmpty());
    EXPECT_THAT(series.night(1), ElementsAre("failure fixed"));
  }
}

TEST(Failure, WhatNeverRanIsASkip) {
  TestSeries series;
  EXPECT_THAT(series.night(with_status(Status::unsupported)), IsEmpty());
  EXPECT_THAT(series.night(with_status(Status::out_of_memory)), IsEmpty());
  EXPECT_THAT(series.build({}), IsEmpty());
}

TEST(Missing, OpensOnceAndClosesOnReturn) {
  TestSeries series;
  series.night(1);
  EXPECT_THAT(series.build({}), ElementsAre("missing confirmed"));
  EXPECT_THAT(series.build({}), IsEmpty());
  EXPECT_THAT(series.night(1), ElementsAre("missing fixed"));
}

TEST(Accuracy, APassingErrorThatGrowsIsALoss) {
  for (const auto& [good, bad] : {std::pair(1e-6, 1e-3), std::pair(1.7e-3, 0.017)}) {
    TestSeries series;
    series.night(timed(1, "110", good));
    EXPECT_THAT(series.night(timed(1, "110", bad)), ElementsAre("accuracy_loss confirmed"));
    EXPECT_NEAR(*series.last().ratio, bad / good, 1e-6);
    for (int night = 0; night < 50; ++night) EXPECT_THAT(series.night(timed(1, "110", bad)), IsEmpty());
    EXPECT_THAT(series.night(timed(1, "110", good)), ElementsAre("accuracy_loss fixed"));
  }
}

TEST(Accuracy, ScatterExactnessAndAnotherMetricAreNoLoss) {
  TestSeries series;
  for (const double error : {0.0, 1e-7, 5e-7, 2e-7, 1e-6, 0.0, 9e-7}) {
    EXPECT_THAT(series.night(timed(1, "110", error)), IsEmpty()) << error;
  }
  Observation imported = timed(1);
  imported.error = {Metric::miopen_rms, 1e-2};
  EXPECT_THAT(series.night(imported), IsEmpty());
}

TEST(Accuracy, SlowGrowthAddsUp) {
  TestSeries series;
  for (int night = 0; night < 25; ++night) series.night(timed(1, "110", 1e-5 * std::pow(1.1, night)));
  EXPECT_EQ(series.confirmed(FindingKind::accuracy_loss), 1);
}

TEST(Accuracy, AnInfiniteErrorHasNoRatio) {
  TestSeries series;
  series.night(1);
  EXPECT_THAT(series.night(timed(1, "110", std::numeric_limits<double>::infinity())),
              ElementsAre("accuracy_loss confirmed"));
  EXPECT_EQ(series.last().ratio, std::nullopt);
}

TEST(Pick, AGapThatGrowsIsFlaggedAndOneThatStaysIsNot) {
  TestSeries series;
  for (int night = 0; night < 10; ++night) EXPECT_THAT(series.night(with_rival(1, 0.9)), IsEmpty());
  EXPECT_THAT(series.night(with_rival(1, 0.5)), ElementsAre("slow_pick confirmed"));
  EXPECT_EQ(series.last().ratio, 2);
  EXPECT_EQ(series.last().before.solver.id, "156");
  EXPECT_THAT(series.night(1), IsEmpty());  // without candidates nothing is known
  EXPECT_THAT(series.night(with_rival(1, 0.9)), ElementsAre("slow_pick fixed"));
}

TEST(Accuracy, IsJudgedWithoutTimesAndFollowsAPartialFix) {
  TestSeries series;
  series.night(timed(0, "110", 1e-6));
  EXPECT_THAT(series.night(timed(0, "110", 1e-2)), ElementsAre("accuracy_loss confirmed"));
  EXPECT_THAT(series.night(timed(0, "110", 1e-4)), IsEmpty());
  EXPECT_EQ(series.last().present().error->value, 1e-4);
}

TEST(Pick, OneThatIsFarSlowerFromItsFirstNightIsAFinding) {
  TestSeries series;
  EXPECT_THAT(series.night(with_rival(1897.7, 4.1)), ElementsAre("slow_pick confirmed"));
  EXPECT_EQ(series.last().last_good, std::nullopt);
  series.night(with_rival(1888.5, 4.1));
  EXPECT_EQ(series.log.size(), 1);
  series.night(with_rival(40, 4.1));
  EXPECT_EQ(series.open(FindingKind::slow_pick).at(0).present().time_ms, 40);
  EXPECT_THAT(series.night(with_rival(4.5, 4.1)), testing::Contains("slow_pick fixed"));
  EXPECT_THAT(TestSeries().night(with_rival(1.5, 1)), IsEmpty());
}

TEST(Pick, EachWrongCandidateEndsOnItsOwn) {
  const auto with_wrong = [](const std::vector<std::string>& ids, double error) {
    Observation run = with_rival(1, 2);
    for (const std::string& id : ids)
      run.wrong_candidates.push_back({{id}, 1, NumericalError{Metric::rel_l2, error}});
    return run;
  };
  TestSeries series;
  series.night(with_wrong({"7"}, 0.01));
  EXPECT_THAT(series.night(with_wrong({"7", "8"}, 0.01)), ElementsAre("wrong_candidate confirmed"));
  EXPECT_THAT(series.night(with_wrong({"8"}, 0.5)), ElementsAre("wrong_candidate fixed"));
  const Finding open = series.open(FindingKind::wrong_candidate).at(0);
  EXPECT_EQ(open.after.solver.id, "8");
  EXPECT_EQ(open.present().error->value, 0.5);
}

TEST(Pick, ASlowdownIsNotReportedTwice) {
  TestSeries series;
  series.night(with_rival(1, 1.2));
  EXPECT_THAT(series.night(with_rival(8, 1.2)), ElementsAre("slowdown confirmed"));
  EXPECT_THAT(series.night(with_rival(8, 1.2)), IsEmpty());
}

TEST(Pick, AWrongCandidateIsReportedOnceAndIsNeverTheBest) {
  TestSeries series;
  series.night(with_rival(1, 2));
  EXPECT_THAT(series.night(with_rival(1, 0.1, Status::wrong)), ElementsAre("wrong_candidate confirmed"));
  EXPECT_THAT(series.night(with_rival(1, 0.1, Status::wrong)), IsEmpty());
  EXPECT_THAT(series.night(with_rival(1, 2)), ElementsAre("wrong_candidate fixed"));
}

}  // namespace
}  // namespace convwatch::server
