#include "protocol/comparison.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace convwatch {
namespace {

using testing::ElementsAre;

ResultSummary timed(const char* problem, double ms, const char* solver = "110", std::int64_t count = 1) {
  return {.problem = problem, .count = count, .solver = {solver}, .time_ms = ms};
}

ResultSummary failed(const char* problem, Status status) {
  return {.problem = problem, .status = status, .time_ms = 0.1};
}

std::vector<std::string> order(const Comparison& comparison) {
  std::vector<std::string> names;
  names.reserve(comparison.problems.size());
  for (const ComparedProblem& p : comparison.problems) {
    names.push_back(p.latest().problem + " " + std::string(name_of(p.change)));
  }
  return names;
}

const std::vector<ResultSummary> kBase{timed("a", 1),
                                       timed("b", 10),
                                       timed("c", 8),
                                       timed("d", 1),
                                       timed("e", 1),
                                       timed("f", 1),
                                       failed("g", Status::crashed)};
const std::vector<ResultSummary> kHead{
    timed("a", 4, "102"),       timed("b", 13, "", 3), timed("c", 2), failed("d", Status::unsupported),
    failed("e", Status::wrong), timed("g", 1),         timed("h", 1)};

TEST(Comparison, PutsTheWorstFirst) {
  EXPECT_THAT(order(compare_results(kBase, kHead)),
              ElementsAre("e broken", "d emptied", "b none", "a solver_changed", "c none", "f removed",
                          "g repaired", "h added"));
  EXPECT_EQ(order(compare_results(kBase, kHead, Ranking::by_ratio))[2], "a solver_changed");
}

TEST(Comparison, WeighsByCountAndLeavesOutWhatDoesNotWork) {
  const Comparison comparison = compare_results(kBase, kHead);
  EXPECT_EQ(comparison.compared, 3);
  EXPECT_DOUBLE_EQ(comparison.base_ms, 39);
  EXPECT_DOUBLE_EQ(comparison.head_ms, 45);
  EXPECT_NEAR(comparison.geomean_ratio.value(), 1.0914, 1e-4);  // the cube root of 4 * 1.3 * 0.25
  EXPECT_EQ(comparison.problems[0].ratio, std::nullopt);
  EXPECT_DOUBLE_EQ(comparison.problems[2].share, 9.0 / 18);
  EXPECT_DOUBLE_EQ(comparison.problems[3].share, 3.0 / 18);
  EXPECT_DOUBLE_EQ(comparison.problems[4].share, -6.0 / 18);
  EXPECT_EQ(comparison.count_slower_than(1.3), 1);
  EXPECT_EQ(comparison.count(Change::removed), 1);
}

TEST(Comparison, DoesNotDependOnTheOrderOfResults) {
  std::vector<ResultSummary> head = kHead;
  std::ranges::reverse(head);
  EXPECT_EQ(order(compare_results(kBase, head)), order(compare_results(kBase, kHead)));
  EXPECT_EQ(compare_results({}, {}).geomean_ratio, std::nullopt);
}

Measurement solver(const char* id, double ms, Status status = Status::ok) {
  return {status, {id}, {ms}};
}

TEST(PickCost, IsAgainstTheFastestCorrectSolver) {
  const std::vector candidates{solver("slow wrong", 9, Status::wrong), solver("best", 2),
                               solver("fast wrong", 1, Status::wrong)};
  const PickCost cost = pick_cost(solver("pick", 3), candidates);
  EXPECT_EQ(cost.ratio, 1.5);
  EXPECT_EQ(cost.best.id, "best");
  EXPECT_THAT(cost.wrong, ElementsAre(Solver{"fast wrong"}, Solver{"slow wrong"}));
  EXPECT_TRUE(cost.wrong_is_next);
  EXPECT_FALSE(pick_cost(solver("pick", 1), std::span(candidates).first(2)).wrong_is_next);
  EXPECT_EQ(pick_cost(solver("pick", 1), candidates).ratio, 1);
}

TEST(PickCost, AWrongPickHasNoRatio) {
  const PickCost cost = pick_cost(solver("pick", 1, Status::wrong), std::vector{solver("best", 2)});
  EXPECT_EQ(cost.ratio, std::nullopt);
  EXPECT_EQ(cost.best_ms, 2);
}

TEST(PickCost, IsSummarisedOverResultsWithCandidates) {
  std::vector<Result> results{{solver("a", 4)}, {solver("a", 1)}, {solver("a", 7)}};
  results[0].candidates = {solver("b", 1)};
  results[1].candidates = {solver("b", 0.5, Status::wrong)};
  const PickSummary summary = summarize_picks(results);
  EXPECT_EQ(summary.rated, 2);
  EXPECT_DOUBLE_EQ(summary.geomean_ratio.value(), 2);
  EXPECT_EQ(summary.with_wrong_candidate, 1);
}

}  // namespace
}  // namespace convwatch
