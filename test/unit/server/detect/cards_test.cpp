// A layer that several suites share, on several cards.
#include <gmock/gmock.h>

#include "test/unit/server/detect/series.h"

namespace convwatch::server {
namespace {

using testing::IsEmpty;

struct Fleet {
  int cards;
  int suites;
  bool dealt;  // anew every night
};

// Steps each build again as its runs arrive, and reruns a suspect on its card, as server and agent do.
class Nights {
 public:
  Nights(Fleet fleet, unsigned seed) : fleet_(fleet), random_(seed), series_(seed) {
    for (int card = 0; card < fleet.cards; ++card) offsets_.push_back(series_.noisy(1, 0.015));
  }

  void play(int count, double level) {
    for (int night = 0; night < count; ++night) {
      const Detector saved = series_.detector;
      std::vector<Observation> runs;
      ++series_.builds;
      for (int suite = 0; suite < fleet_.suites; ++suite) {
        const std::size_t card = (fleet_.dealt ? random_() : suite) % offsets_.size();
        const std::size_t was_confirmed = confirmed().size();
        for (int attempt = 0; attempt < 3; ++attempt) {
          runs.push_back(on_card(std::to_string(card), series_.noisy(level * offsets_[card])));
          series_.detector = saved;
          series_.detector.step(series_.builds, runs, {});
          if (series_.open().size() == confirmed().size()) break;
        }
        taken_back += level > 1 && confirmed().size() < was_confirmed;
      }
    }
  }

  std::vector<Finding> confirmed() const {
    std::vector<Finding> open = series_.open();
    std::erase_if(open, [](const Finding& finding) { return !finding.confirmed_at; });
    return open;
  }
  std::size_t state_size() const { return series_.detector.save().size(); }

  int taken_back = 0;

 private:
  Fleet fleet_;
  std::mt19937 random_;
  TestSeries series_;
  std::vector<double> offsets_;
};

TEST(Fleet, ASmallSlowdownOpensOneFindingThatStaysUntilItRecovers) {
  for (const Fleet fleet :
       {Fleet{3, 4, false}, Fleet{3, 4, true}, Fleet{4, 1, true}, Fleet{8, 4, true}, Fleet{8, 12, true}}) {
    for (unsigned seed = 1; seed <= 15; ++seed) {
      SCOPED_TRACE(testing::Message()
                   << fleet.cards << " cards, " << fleet.suites << " suites, seed " << seed);
      Nights nights(fleet, seed);
      nights.play(20, 1);
      EXPECT_THAT(nights.confirmed(), IsEmpty());
      for (const int count : {3, 30}) {
        nights.play(count, 1.08);
        ASSERT_EQ(nights.confirmed().size(), 1);
        EXPECT_EQ(nights.confirmed()[0].first_bad, 21);
      }
      EXPECT_EQ(nights.taken_back, 0);
      for (const int count : {3, 20}) {
        nights.play(count, 1);
        EXPECT_THAT(nights.confirmed(), IsEmpty());
      }
      EXPECT_LT(nights.state_size(), fleet.suites > 4 ? 800 : 550);
    }
  }
}

TEST(Fleet, ARecoveryOnACardThatNeverSawTheSlowdownClosesIt) {
  for (const double other : {0.93, 1.07}) {
    TestSeries series;
    for (int night = 0; night < 10; ++night) series.build({on_card("a", 1), on_card("b", other)});
    for (int night = 0; night < 60; ++night) series.night(on_card("a", 1.1));
    EXPECT_THAT(series.night(on_card("b", 1.1 * other)), IsEmpty());
    for (int night = 0; night < 3; ++night) series.night(on_card("b", other));
    EXPECT_THAT(series.open(), IsEmpty()) << other;
  }
}

TEST(Fleet, ASpikeOnACardsOnlyRunIsNoLevelToRecoverTo) {
  TestSeries series;
  for (int night = 0; night < 10; ++night) series.build({on_card("a", 1), on_card("b", 1)});
  series.night(on_card("c", 1.12));
  for (int night = 0; night < 3; ++night) series.night(on_card("a", 1));
  for (int night = 0; night < 3; ++night) series.night(on_card("a", 1.1));
  for (int night = 0; night < 6; ++night) series.night(on_card("c", 1.1));
  EXPECT_EQ(series.open().size(), 1);
}

// A night on the next of eight cards.
void rotate(TestSeries& series, int nights, double ms) {
  constexpr std::array kSpeeds{1.0, 1.02, 0.985, 1.01, 0.975, 1.025, 0.995, 1.005};
  for (int night = 0; night < nights; ++night) {
    const std::size_t card = series.builds % kSpeeds.size();
    series.night(on_card(std::to_string(card), series.noisy(ms * kSpeeds.at(card), 0.003)));
  }
}

TEST(Fleet, AStepAmongYoungCardsIsConfirmedOnceTwoHaveRunAgain) {
  for (const int good : {3, 4, 5}) {
    for (unsigned seed = 1; seed <= 10; ++seed) {
      SCOPED_TRACE(testing::Message() << good << " good nights, seed " << seed);
      TestSeries series(seed);
      rotate(series, good, 1);
      rotate(series, 10 - good, 1.12);
      ASSERT_EQ(series.confirmed(), 1);
      EXPECT_EQ(series.open().at(0).first_bad, good + 1);
    }
  }
}

TEST(Fleet, AStepBehindASuspicionOnAnotherCardStartsFromIt) {
  TestSeries series;
  rotate(series, 16, 1);
  rotate(series, 1, 1.12);
  rotate(series, 4, 1.9);
  const std::vector<Finding> open = series.open();
  ASSERT_EQ(open.size(), 2);
  EXPECT_EQ(open[0].first_bad, 17);
  EXPECT_EQ(describe(open[1]), "slowdown confirmed");
  EXPECT_NEAR(*open[1].before.time_ms, 1.12, 0.02);
}

TEST(Fleet, TheOldSolverOnASlowerCardIsARecovery) {
  const auto run = [](const char* card, double ms, const char* solver) {
    Observation seen = on_card(card, ms);
    seen.solver.id = solver;
    return seen;
  };
  for (const double left : {1.0, 1.1}) {
    TestSeries series;
    for (int night = 0; night < 5; ++night) series.night(run("a", 1, "110"));
    for (const char* card : {"b", "c", "b"}) series.night(run(card, 31, "102"));
    series.night(run("c", 1.04 * left, "110"));
    EXPECT_EQ(series.open().size(), left > 1 ? 1 : 0);
  }
}

TEST(Fleet, ACardThatIsNewEveryNightStillShowsASlowdown) {
  TestSeries series;
  const auto nights = [&](int count, double ms) {
    for (int i = 0; i < count; ++i)
      series.night(on_card(std::to_string(series.builds), series.noisy(ms, 0.02)));
  };
  nights(50, 1);
  EXPECT_EQ(series.confirmed(), 0);
  nights(3, 1.25);
  ASSERT_EQ(series.confirmed(), 1);
  EXPECT_EQ(series.open().at(0).first_bad, 51);
}

}  // namespace
}  // namespace convwatch::server
