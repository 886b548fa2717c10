// The pieces of the time rule, each on its own.
#include <gmock/gmock.h>

#include "server/detect/time/life.h"

namespace convwatch::server {
namespace {

const ChangeLimits kLimits(kLayerTuning, {});

void add(History& history, double value, std::uint32_t device = 0, int count = 1) {
  for (int i = 0; i < count; ++i) {
    const BuildId build = history.readings.empty() ? 1 : history.readings.back().build + 1;
    history.readings.push_back({.build = build, .ms = std::exp(value), .value = value, .device = device});
  }
}

Level level_of(const History& history) {
  return estimate_level(history, history.readings.size(), 0.005, kLayerTuning);
}

TEST(Level, IsEachCardsMedianAndLessSureOfAStranger) {
  History history;
  for (const double value : {0.0, 0.01, 0.9, -0.01, 0.0}) add(history, value, 1);
  add(history, 0.08, 2, 5);
  const Level level = level_of(history);
  EXPECT_NEAR(level.on(1).level, 0, 0.001);
  EXPECT_NEAR(level.on(2).level, 0.08, 0.001);
  EXPECT_NEAR(level.on(3).level, 0.04, 0.001);
  EXPECT_FALSE(level.on(3).familiar);
  EXPECT_GT(level.on(3).level_error, 10 * level.on(1).level_error);
}

TEST(Level, CarriesACardAcrossAChangeThatItDidNotSee) {
  History history;
  add(history, 0.08, 2, 5);
  add(history, 0, 1, 5);
  add(history, 1, 1);
  history.move(10, 10, 0);
  EXPECT_NEAR(level_of(history).on(2).level, 1.08, 0.002);
}

TEST(Noise, IgnoresCardsAndASpike) {
  History history;
  for (int i = 0; i < 30; ++i) add(history, 0.2 * (i % 2) + 0.01 * (i / 2 % 2) + (i == 15 ? 0.5 : 0), i % 2);
  const Scatter scatter = scatter_of(history, 0, 30, 0.02, kLayerTuning);
  EXPECT_EQ(scatter.count, 28);
  EXPECT_NEAR(std::sqrt(scatter.squares / scatter.count), 0.01, 0.003);
}

TEST(Consensus, AveragesWhatAgreesAndOtherwiseTakesTheSmaller) {
  const auto of = [](std::initializer_list<double> values) {
    Few<Distance> distances;
    for (const double value : values) distances.add({value, 0.01});
    return consensus(distances, kLayerTuning).value;
  };
  EXPECT_DOUBLE_EQ(of({0.07, 0.09, 0.5}), 0.08);
  EXPECT_DOUBLE_EQ(of({0.3, 0.01}), 0.01);
  EXPECT_DOUBLE_EQ(of({-0.3, 0.01}), 0.01);
}

TEST(History, KeepsItsAnchorAndItsLatest) {
  History history;
  add(history, 0, 0, 100);
  history.trim();
  ASSERT_EQ(history.readings.size(), History::kWindow);
  EXPECT_EQ(history.readings[History::kAnchor - 1].build, 8);
  EXPECT_EQ(history.readings[History::kAnchor].build, 77);
  EXPECT_TRUE(history.gap);
}

TEST(Change, IsAStepOrARampFromWhereItBegan) {
  History stepped;
  add(stepped, 0, 0, 12);
  History ramped = stepped;
  add(stepped, 0.15, 0, 15);
  for (int i = 1; i <= 15; ++i) add(ramped, 0.01 * i);
  for (const auto& [history, onset] : {std::pair(stepped, Onset::step), std::pair(ramped, Onset::creep)}) {
    const Change change = locate_change(history, 0.005, kLimits);
    EXPECT_EQ(change.onset, onset);
    EXPECT_EQ(change.first, 12);
    EXPECT_NEAR(change.size, 0.15, 1e-6);
    EXPECT_EQ(change.evidence, Evidence::proven);
  }
}

TEST(Change, GainsEvidenceWithSize) {
  const auto after = [](double value) {
    History history;
    add(history, 0, 0, 12);
    add(history, value);
    return locate_change(history, 0.02, kLimits).evidence;
  };
  EXPECT_EQ(after(0.01), Evidence::none);
  EXPECT_EQ(after(0.04), Evidence::weak);
  EXPECT_EQ(after(0.3), Evidence::suspected);
  EXPECT_EQ(after(1), Evidence::proven);
}

TEST(Change, IsNotSureOfACardThatRanOnOneSideOnly) {
  History history;
  add(history, 0, 1, 12);
  add(history, 0.01, 2, 2);
  add(history, 0.19, 3);
  add(history, 0.2, 1);
  const Change change = locate_change(history, 0.02, kLimits);
  EXPECT_EQ(change.sure_end, 12);
  EXPECT_EQ(change.first, 14);
  EXPECT_EQ(change.sure_first, 15);
}

TEST(Life, RunsFromSuspicionToRecovery) {
  TimeState state;
  add(state.history, 0, 0, 12);
  const Thresholds thresholds;
  const auto next = [&](BuildId build, double ms) {
    const Reading reading{.build = build, .ms = ms, .value = std::log(ms)};
    Step step{build, thresholds};
    judge_times(state, step, {{&reading, 1}}, state.level(0.02, kLayerTuning), 0.02, kLimits);
    return step.changed.at(0);
  };
  EXPECT_EQ(next(13, 1.2).confirmed_at, std::nullopt);
  EXPECT_EQ(next(14, 1.2).confirmed_at, 14);
  const Finding fixed = next(15, 1);
  EXPECT_EQ(fixed.first_bad, 13);
  EXPECT_EQ(fixed.fixed_at, 15);
  EXPECT_THAT(state.open_findings(), testing::IsEmpty());
}

}  // namespace
}  // namespace convwatch::server
