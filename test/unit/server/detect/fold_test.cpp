#include "server/detect/fold.h"

#include <gtest/gtest.h>

namespace convwatch::server {
namespace {

using Kinds = std::vector<FindingKind>;

class FoldTest : public testing::Test {
 protected:
  static BuildRuns build(Id id, std::vector<Id> complete_suites = {1}) {
    return {{id}, {}, std::move(complete_suites)};
  }

  static Sighting seen(const LayerUse& layer, double ms, bool partial = false) {
    return {&layer, partial, {.time_ms = ms}};
  }

  Kinds step(Fold& fold, const BuildRuns& at, const std::vector<Sighting>& sightings) {
    updates.clear();
    fold.step(at, sightings, thresholds, updates);
    Kinds kinds;
    for (const FindingUpdate& update : updates) kinds.push_back(update.finding.kind);
    return kinds;
  }

  LayerUse first{11, 1, 1, "conv1", "a"};
  LayerUse second{12, 2, 3, "stem", "b"};
  Series series{5, "bench:x", {&first, &second}};
  TargetThresholds thresholds{"gpu"};
  std::vector<FindingUpdate> updates;
};

TEST_F(FoldTest, OnlyASuiteThatHeldASeriesCanMissIt) {
  Fold fold(series);
  step(fold, build(1), {seen(first, 1)});
  EXPECT_EQ(step(fold, build(2, {2}), {}), Kinds{});
  EXPECT_EQ(step(fold, build(3, {1}), {}), Kinds{FindingKind::missing});
  EXPECT_FALSE(fold.is_due(build(4, {1})));
}

TEST_F(FoldTest, AFindingIsNamedByTheFirstCompleteSuiteWhateverTheOrder) {
  Fold fold(series);
  step(fold, build(1), {seen(first, 1)});
  Fold other = fold;
  step(fold, build(2, {1, 2}), {seen(second, 9), seen(first, 9)});
  EXPECT_EQ(updates.at(0).layer, first.id);
  step(other, build(2, {}), {seen(second, 9, true)});
  EXPECT_EQ(updates.at(0).layer, first.id);
}

TEST_F(FoldTest, ThresholdsGoByTheLayersName) {
  thresholds.overrides.push_back({.layer = "conv*", .min_change = 20});
  Fold fold(series);
  step(fold, build(1), {seen(first, 1)});
  EXPECT_EQ(step(fold, build(2), {seen(first, 9)}), Kinds{});
}

TEST_F(FoldTest, ACheckpointGoesOnAsTheFoldWould) {
  Fold fold(series);
  for (Id id = 1; id <= 32; ++id) {
    EXPECT_FALSE(fold.take_checkpoint());
    step(fold, build(id), {seen(first, id < 30 ? 1 : 9)});
  }
  Checkpoint checkpoint = fold.take_checkpoint().value();
  Fold loaded = Fold::load(series, checkpoint).value();
  EXPECT_TRUE(loaded.is_due(build(33)));
  step(loaded, build(33), {seen(first, 1)});
  EXPECT_EQ(updates.at(0).finding.first_bad, 30);
  EXPECT_EQ(updates.at(0).finding.fixed_at, 33);
  checkpoint.state.pop_back();
  EXPECT_FALSE(Fold::load(series, checkpoint));
}

TEST_F(FoldTest, AmendingABuildTakesBackWhatItHadSaid) {
  Track track{Fold(series)};
  std::vector<Checkpoint> checkpoints;
  EXPECT_FALSE(track.can_amend());
  track.advance(build(1), {seen(first, 1)}, thresholds, updates, checkpoints);
  track.advance(build(2), {}, thresholds, updates, checkpoints);
  EXPECT_EQ(updates.size(), 1);
  updates.clear();
  EXPECT_TRUE(track.amend(build(2, {1, 2}), {seen(second, 1)}, thresholds, updates));
  EXPECT_TRUE(updates.empty());
  EXPECT_FALSE(track.amend(build(2, {1, 2}), {seen(second, 1, true)}, thresholds, updates));
}

}  // namespace
}  // namespace convwatch::server
