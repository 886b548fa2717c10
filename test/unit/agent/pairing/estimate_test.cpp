#include <gtest/gtest.h>

#include <cmath>

#include "agent/pairing/verdict.h"

namespace convwatch::agent::pairing {
namespace {

constexpr Question kQuestion{.margin = 1.02, .risk = 0.025};

// Half of them `reach` above the ratio, and half below.
std::vector<double> around(double ratio, double reach, std::size_t pairs) {
  std::vector<double> log_ratios(pairs);
  for (std::size_t i = 0; i < pairs; ++i) log_ratios[i] = std::log(ratio) + (i % 2 == 0 ? reach : -reach);
  return log_ratios;
}

TEST(Estimate, IsStudentsIntervalAtTheLooksShareOfTheRisk) {
  // The look at 8 pairs has 0.4 of the risk, and t(7) is 3.4995 for 1%.
  const Estimate found = estimate(around(1.1, 0.01, 8), kQuestion);
  EXPECT_NEAR(found.ratio, 1.1, 1e-12);
  EXPECT_NEAR(std::log(found.high / found.ratio), 3.4995 * 0.01 / std::sqrt(7), 1e-6);
  EXPECT_EQ(found.outcome, Outcome::slower);
  EXPECT_EQ(estimate(around(0.9, 0.01, 8), kQuestion).outcome, Outcome::faster);
  EXPECT_EQ(estimate(around(1.01, 0.001, 8), kQuestion).outcome, Outcome::same);
  EXPECT_EQ(estimate(around(1.01, 0.05, 8), kQuestion).outcome, Outcome::inconclusive);
}

TEST(Estimate, AFewPairsThatAgreeTellOnlyASeveralfoldChange) {
  EXPECT_EQ(estimate(around(1.3, 0, 3), kQuestion).outcome, Outcome::inconclusive);
  EXPECT_EQ(estimate(around(30, 0.05, 2), kQuestion).outcome, Outcome::slower);
  EXPECT_EQ(estimate(around(30, 1, 2), kQuestion).outcome, Outcome::inconclusive);
  EXPECT_TRUE(std::isfinite(estimate(around(1, 1, 2), {.margin = 1.02, .risk = 1e-9}).high));
}

TEST(Estimate, TheIntervalOfTooFewPairsNeitherProvesNorClears) {
  for (const double ratio : {0.6, 1.0, 1.3, 1.9}) {
    const Estimate found = estimate(around(ratio, 0, 3), kQuestion);
    EXPECT_LE(found.low, 0.5 + 1e-9) << ratio;
    EXPECT_GE(found.high, 2 - 1e-9) << ratio;
  }
  EXPECT_LT(estimate(around(30, 0, 3), {.margin = 1.02, .risk = 0.025, .stalls = true}).low, 1);
}

TEST(Ledger, FourStalledProcessesAreNoChangeOfALayerOrItsModel) {
  Ledger ledger({.margins = {kLayerMargin}, .models = {{.uses = {{0}}}}});
  const auto add_four_pairs = [&] {
    for (int pair = 0; pair < 4; ++pair) ledger.add(0, 0.3, 0.005);
  };
  const auto outcomes = [&] { return std::pair(ledger.of_layer(0)->outcome, ledger.of_model(0)->outcome); };
  add_four_pairs();
  EXPECT_EQ(outcomes(), std::pair(Outcome::faster, Outcome::faster));
  ledger.allow_for_stalls(0);
  EXPECT_EQ(outcomes(), std::pair(Outcome::inconclusive, Outcome::inconclusive));
  add_four_pairs();
  EXPECT_EQ(outcomes(), std::pair(Outcome::faster, Outcome::faster));
}

TEST(Estimate, OneDisturbedPairDoesNotHideALoss) {
  std::vector<double> log_ratios = around(1.05, 0.002, 12);
  log_ratios[0] = -1;
  EXPECT_EQ(estimate(log_ratios, kQuestion).outcome, Outcome::slower);
}

TEST(Estimate, IsNotSettledAcrossTheLimit) {
  const auto settled = [](double limit) {
    return estimate(around(1.1, 0.01, 8), {1.02, limit, 0.025}).settled;
  };
  EXPECT_TRUE(settled(1.05));
  EXPECT_FALSE(settled(1.1));
  EXPECT_TRUE(settled(1.15));
}

TEST(Ledger, WeighsLayersByTimeAndCountAndGoesOnOnlyWithWhatIsOpen) {
  Ledger ledger({{1.02, 1.02, 1.02, 1.02}, {{"model", {{0, 3}, {1, 1}, {2, 1}, {3, 1}}}}});
  ledger.drop(3);
  for (int pair = 0; pair < 8; ++pair) {
    ledger.add(0, 1, 2);
    ledger.add(1, 7, 7);
    ledger.add(2, 1e-9, pair % 2 == 0 ? 2e-9 : 0.5e-9);
  }
  EXPECT_NEAR(ledger.of_model(0).value().ratio, 1.3, 1e-6);
  EXPECT_FALSE(ledger.of_layer(3));
  EXPECT_EQ(ledger.wanted(), std::vector<std::size_t>{2});
}

PairedLayer layer(Status base, Status head, double ratio = 1, double reach = 0.001) {
  PairedLayer paired{Result{{.status = base}}, Result{{.status = head}}};
  if (base == Status::ok && head == Status::ok)
    paired.estimate = estimate(around(ratio, reach, 8), kQuestion);
  return paired;
}

TEST(Verdict, PassesOnlyWhatWasChecked) {
  using enum Status;
  using enum Verdict::Kind;
  const auto beside_a_good_one = [](const PairedLayer& other, std::optional<double> limit = {}) {
    return verdict_of({.layers = {layer(ok, ok), other}}, limit).kind;
  };
  EXPECT_EQ(beside_a_good_one(layer(ok, ok, 2)), pass);
  EXPECT_EQ(beside_a_good_one(layer(ok, ok, 2), 1.5), fail);
  EXPECT_EQ(beside_a_good_one(layer(ok, ok, 1.2), 1.5), pass);
  EXPECT_EQ(beside_a_good_one(layer(ok, ok, 1.2, 0.5), 1.5), undecided);
  PairedLayer hasty = layer(ok, ok);
  hasty.estimate = estimate(around(1, 0, 2), kQuestion);
  EXPECT_EQ(beside_a_good_one(hasty, 1.5), undecided);
  EXPECT_EQ(beside_a_good_one(layer(ok, wrong)), fail);
  EXPECT_EQ(beside_a_good_one(layer(crashed, ok)), fail);
  EXPECT_EQ(beside_a_good_one(layer(ok, unsupported)), fail);
  EXPECT_EQ(beside_a_good_one(layer(unsupported, wrong)), fail);
  EXPECT_EQ(beside_a_good_one(layer(unsupported, ok)), pass);
  EXPECT_EQ(beside_a_good_one(layer(ok, out_of_memory)), undecided);
  EXPECT_EQ(beside_a_good_one({}), undecided);
  EXPECT_EQ(verdict_of({.layers = {layer(unsupported, unsupported)}}, {}).kind, undecided);
  EXPECT_EQ(verdict_of({.layers = {layer(ok, ok)}, .models = {std::nullopt}}, 1.5).kind, undecided);
  EXPECT_EQ(verdict_of({.layers = {layer(ok, ok)}, .cut_short = "interrupted"}, {}).kind, undecided);
}

}  // namespace
}  // namespace convwatch::agent::pairing
