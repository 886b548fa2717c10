// Whole experiments on simulated processes, stopped as the real ones are.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "agent/pairing/ledger.h"

namespace convwatch::agent::pairing {
namespace {

// Each is the scale of a logarithm of time.
struct World {
  std::size_t layers = 20;
  double process_bias = 0.001;  // common to a process's layers
  double layer_bias = 0.0025;
  double heavy_tail = 0;  // Cauchy, and it only adds time
  double slow_mode = 0;   // that half of the processes have, for each layer anew
  double drift = 0;       // of the card, from one pair to the next
  double order = 0;       // what going first costs
  std::function<double(std::size_t layer)> ratio = [](std::size_t) { return 1; };
  std::size_t most_pairs = 28;
};

struct Ending {
  Estimate model;
  std::vector<Estimate> layers;
  std::size_t pairs = 0;

  bool is_different() const {
    const auto differs = [](const Estimate& found) { return found.outcome <= Outcome::slower; };
    return differs(model) || std::ranges::any_of(layers, differs);
  }
};

Ending play(const World& world, std::mt19937& random) {
  Questions questions{std::vector(world.layers, kLayerMargin), {Model{}}};
  for (std::size_t layer = 0; layer < world.layers; ++layer) questions.models[0].uses.push_back({layer, 1});
  Ledger ledger(questions);
  std::normal_distribution<double> normal;
  std::cauchy_distribution<double> cauchy;
  Ending ending;
  for (auto wanted = ledger.wanted(); !wanted.empty() && ending.pairs < world.most_pairs;
       wanted = ledger.wanted()) {
    for (const std::size_t look = next_look(ending.pairs); ending.pairs < look; ++ending.pairs) {
      const std::array biases{world.process_bias * normal(random), world.process_bias * normal(random)};
      for (const std::size_t layer : wanted) {
        const auto ms = [&](std::size_t side) {
          const double own = world.layer_bias * normal(random);
          const double tail = std::log1p(world.heavy_tail * std::abs(cauchy(random)));
          const double mode = random() % 2 == 0 ? world.slow_mode : 0;
          return std::exp(biases[side] + own + tail + mode + world.drift * static_cast<double>(ending.pairs) +
                          ((ending.pairs + layer) % 2 == side ? world.order : 0));
        };
        const double base_ms = ms(0);
        ledger.add(layer, base_ms, ms(1) * world.ratio(layer));
      }
    }
  }
  ending.model = ledger.of_model(0).value();
  for (std::size_t layer = 0; layer < world.layers; ++layer)
    ending.layers.push_back(ledger.of_layer(layer).value());
  return ending;
}

int count(int tries, const World& world, const std::function<bool(const Ending&)>& counts) {
  std::mt19937 random(1);
  int counted = 0;
  for (int i = 0; i < tries; ++i) counted += counts(play(world, random)) ? 1 : 0;
  return counted;
}

// The risk is 1% in all. These allow twice that, for chance.
TEST(Pairing, ALibraryAgainstItselfIsRarelyDifferent) {
  EXPECT_LE(count(200, {}, &Ending::is_different), 4);
  EXPECT_LE(count(200, {.process_bias = 0.05}, &Ending::is_different), 4);
  EXPECT_LE(count(200, {.heavy_tail = 0.03}, &Ending::is_different), 4);
  EXPECT_LE(count(200, {.layer_bias = 0.0005, .slow_mode = 0.08}, &Ending::is_different), 4);
  EXPECT_LE(count(200, {.drift = 0.02, .order = 0.03}, &Ending::is_different), 4);
}

TEST(Pairing, ManyLayersRaiseNoMoreAlarms) {
  EXPECT_LE(count(50, {.layers = 400, .layer_bias = 0.05, .most_pairs = 12}, &Ending::is_different), 1);
}

TEST(Pairing, LookingAgainAndAgainKeepsTheIntervalTrue) {
  const World world{
      .layers = 1, .layer_bias = 0.2, .ratio = [](std::size_t) { return 1.01; }, .most_pairs = 200};
  const auto misses = [](const Ending& ending) {
    return ending.layers[0].low > 1.01 || ending.layers[0].high < 1.01;
  };
  EXPECT_LE(count(400, world, misses), 4);
}

TEST(Pairing, ACalmCardIsSoonTheSame) {
  const auto is_same = [](const Ending& ending) {
    return ending.model.outcome == Outcome::same && ending.pairs <= 18;
  };
  EXPECT_GE(count(100, {.layers = 69}, is_same), 95);
}

TEST(Pairing, FindsOnePercentOverAModel) {
  const World world{.layers = 69, .drift = 0.01, .ratio = [](std::size_t) { return 1.01; }};
  EXPECT_GE(count(100, world, [](const Ending& ending) { return ending.model.outcome == Outcome::slower; }),
            99);
}

TEST(Pairing, FindsThreePercentOnOneLayerAndBlamesNoOther) {
  const World world{.layers = 69, .ratio = [](std::size_t layer) { return layer == 7 ? 1.03 : 1; }};
  const auto finds = [](const Ending& ending) {
    return ending.layers[7].outcome == Outcome::slower &&
           std::ranges::count(ending.layers, Outcome::slower, &Estimate::outcome) == 1;
  };
  EXPECT_GE(count(100, world, finds), 99);
}

TEST(Pairing, NoiseNeverMakesALossTheSame) {
  const World world{
      .layers = 5, .layer_bias = 0.03, .heavy_tail = 0.02, .ratio = [](std::size_t) { return 1.03; }};
  const auto is_green = [](const Ending& ending) {
    return ending.model.outcome == Outcome::same ||
           std::ranges::count(ending.layers, Outcome::same, &Estimate::outcome) > 0;
  };
  EXPECT_EQ(count(200, world, is_green), 0);
}

}  // namespace
}  // namespace convwatch::agent::pairing
