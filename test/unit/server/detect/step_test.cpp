#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "server/detect/step_detector.h"

namespace convwatch::server {
namespace {

using testing::IsEmpty;

// A suite on cards that are dealt anew every night. Each card has an offset in common and one for each layer.
class Suite {
 public:
  explicit Suite(unsigned seed, int cards = 1, int count = 25) : random_(seed), offsets_(cards) {
    for (int i = 0; i < count; ++i) layers.push_back({i, 1 + i % 3, factor(0.8)});
    for (std::vector<double>& card : offsets_) {
      const double common = factor(0.03);
      for (int i = 0; i < 100; ++i) card.push_back(common * factor(0.02));
    }
  }

  void nights(int count) {
    for (int night = 0; night < count; ++night) {
      StepRun run{static_cast<std::uint32_t>(random_() % offsets_.size()), false, layers};
      const double machine = factor(machine_noise);
      double sum = 0;
      for (StepRun::Layer& layer : run.layers) {
        layer.time_ms *= machine * offsets_[run.device][layer.series] * factor(0.005);
        sum += static_cast<double>(layer.count) * layer.time_ms;
      }
      steps.push_back(sum);
      detector = StepDetector::load(detector.save()).value();
      for (const Finding& finding : detector.step(std::ssize(steps), {&run, 1}, {})) {
        if (finding.confirmed_at == finding.changed_at) confirmed.push_back(finding);
      }
    }
  }

  void scale(double by) {
    for (StepRun::Layer& layer : layers) layer.time_ms *= by;
  }

  std::vector<StepRun::Layer> layers;
  double machine_noise = 0.001;
  StepDetector detector;
  std::vector<double> steps;
  std::vector<Finding> confirmed;

 private:
  double factor(double sigma) { return std::exp(sigma * normal_(random_)); }

  std::mt19937 random_;
  std::normal_distribution<double> normal_;
  std::vector<std::vector<double>> offsets_;
};

TEST(Broad, ALossOfTwoPercentIsFoundWithMeasuredStepTimesAndCloses) {
  Suite suite(1);
  suite.nights(20);
  suite.scale(1.02);
  suite.nights(3);
  ASSERT_EQ(suite.confirmed.size(), 1);
  const Finding found = suite.confirmed[0];
  EXPECT_EQ(found.kind, FindingKind::broad_slowdown);
  EXPECT_EQ(found.last_good, 20);
  EXPECT_EQ(found.first_bad, 21);
  EXPECT_THAT(suite.steps, testing::IsSupersetOf({*found.before.time_ms, *found.after.time_ms}));
  suite.nights(60);
  EXPECT_THAT(suite.detector.open_findings(), testing::ElementsAre(found));
  suite.scale(1 / 1.02);
  suite.nights(3);
  EXPECT_THAT(suite.detector.open_findings(), IsEmpty());
}

TEST(Broad, ItsWindowHoldsTheChangeWhateverTheCards) {
  for (const int cards : {4, 8}) {
    for (unsigned seed = 1; seed <= 30; ++seed) {
      SCOPED_TRACE(testing::Message() << cards << " cards, seed " << seed);
      Suite suite(seed, cards);
      suite.nights(15);
      suite.scale(1.03);
      suite.nights(40);
      ASSERT_EQ(suite.confirmed.size(), 1);
      EXPECT_LE(suite.confirmed[0].last_good, 15);
      EXPECT_GE(suite.confirmed[0].first_bad, 16);
      EXPECT_NEAR(*suite.confirmed[0].ratio, 1.03, 0.01);
      suite.scale(1 / 1.03);
      suite.nights(10);
      EXPECT_THAT(suite.detector.open_findings(), IsEmpty());
    }
  }
}

TEST(Broad, EditsAndSingleLayersNeitherRaiseNorHideIt) {
  for (const double broad : {1.0, 1.03}) {
    for (unsigned seed = 1; seed <= 20; ++seed) {
      Suite suite(seed, 4);
      suite.layers[7].time_ms = 100;
      suite.nights(25);
      suite.layers[0].time_ms *= 500;
      suite.layers[1].count *= 10;
      suite.layers[7].time_ms *= 1.04;
      for (const int i : {2, 3, 4, 5}) suite.layers[i].time_ms *= 1.08;
      suite.layers.pop_back();
      suite.layers.push_back({99, 4, 30});
      suite.scale(broad);
      suite.nights(30);
      ASSERT_EQ(suite.confirmed.size(), broad > 1 ? 1 : 0) << seed;
      for (const Finding& found : suite.confirmed) EXPECT_NEAR(*found.ratio, broad, 0.01) << seed;
    }
  }
}

TEST(Broad, QuotesTheSumOfTheLayersThatHaveNoChangeOfTheirOwn) {
  for (const bool edited : {false, true}) {
    StepDetector detector;
    StepRun run;
    for (int i = 0; i < 23; ++i) run.layers.push_back({i, 1, i == 0 ? 20.0 : 1.0});
    for (BuildId build = 1; build <= 13; ++build) {
      if (build == 11) {
        for (int i = 1; i <= 20; ++i) run.layers[i].time_ms = 1.04;
        if (edited) run.layers[21].time_ms = 500;
        if (edited) run.layers[22].series = 99;
      }
      detector.step(build, {&run, 1}, {});
    }
    const Finding found = detector.open_findings().at(0);
    EXPECT_NEAR(*found.before.time_ms, edited ? 40 : 42, 1e-9);
    EXPECT_NEAR(*found.present().time_ms, edited ? 40.8 : 42.8, 1e-9);
  }
}

TEST(Broad, HalfOfTheLayersAreBlamedOnTheirOwnNight) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    Suite suite(seed, 1, 10);
    for (StepRun::Layer& layer : suite.layers) layer = {layer.series, 1, 1};
    suite.nights(10);
    for (int i = 0; i < 5; ++i) suite.layers[i].time_ms *= 1.045;
    suite.nights(6);
    ASSERT_EQ(suite.confirmed.size(), 1) << seed;
    EXPECT_EQ(suite.confirmed[0].first_bad, 11) << seed;
  }
}

TEST(Broad, IsSilentOnALargeShiftAFewLayersAndANoisyMachine) {
  Suite large(1);
  Suite few(2, 1, 4);
  Suite noisy(3);
  noisy.machine_noise = 0.03;
  for (Suite* suite : {&large, &few, &noisy}) {
    suite->nights(30);
    suite->scale(suite == &large ? 1.3 : 1.03);
    suite->nights(100);
    EXPECT_THAT(suite->confirmed, IsEmpty());
  }
}

TEST(Broad, WhatIsLeftOfALargeShiftIsOne) {
  Suite suite(1);
  suite.nights(20);
  suite.scale(1.3);
  suite.nights(10);
  suite.scale(1.03 / 1.3);
  suite.nights(1);
  ASSERT_EQ(suite.detector.open_findings().size(), 1);
  const Finding open = suite.detector.open_findings()[0];
  EXPECT_EQ(open.first_bad, 21);
  EXPECT_NEAR(*open.present().time_ms / *open.before.time_ms, 1.03, 0.01);
}

}  // namespace
}  // namespace convwatch::server
