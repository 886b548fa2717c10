// What becomes of findings once they are found: matching, grouping, rulings and verdicts.
#include <gtest/gtest.h>

#include <cmath>

#include "server/detect/finding_match.h"
#include "server/detect/grouping.h"
#include "server/detect/present.h"
#include "server/detect/ruling.h"
#include "server/detect/verdict.h"
#include "test/unit/server/detect/timelines.h"

namespace convwatch::server {
namespace {

Finding slowdown(BuildId last_good, BuildId first_bad, const char* to = "110") {
  return {.first_bad = first_bad,
          .last_good = last_good,
          .raised_at = first_bad,
          .confirmed_at = first_bad,
          .ratio = 4,
          .before = {Status::ok, 1, {"110"}},
          .after = {Status::ok, 4, {to}},
          .changed_at = first_bad};
}

// The id of the row that each finding continues, or 0.
std::vector<std::int64_t> matched(const std::vector<Finding>& findings, const std::vector<FindingRow>& rows) {
  std::vector<FindingUpdate> updates;
  updates.reserve(findings.size());
  for (const Finding& finding : findings) updates.push_back({.finding = finding});
  std::vector<std::int64_t> ids;
  for (const FindingRow* row : match_findings(updates, rows, timeline_of(20)))
    ids.push_back(row != nullptr ? row->id : 0);
  return ids;
}

using Ids = std::vector<std::int64_t>;

TEST(Matching, FollowsAChangeThatABackfillMoves) {
  const FindingRow row{.id = 7, .anchor = 9, .finding = slowdown(2, 9)};
  EXPECT_EQ(matched({slowdown(4, 5)}, {row}), Ids{7});
  EXPECT_EQ(matched({slowdown(12, 13)}, {row}), Ids{0});
}

TEST(Matching, StaysWithinASeriesAndAKind) {
  Finding wrong = slowdown(2, 9);
  wrong.kind = FindingKind::wrong_result;
  EXPECT_EQ(matched({slowdown(2, 9)}, {{.id = 7, .series = 1, .anchor = 9, .finding = slowdown(2, 9)},
                                       {.id = 8, .anchor = 9, .finding = wrong}}),
            Ids{0});
}

TEST(Matching, ARulingStaysWithThePartThatWasRuledOn) {
  Finding spike = slowdown(2, 3);
  spike.fixed_at = 4;
  const FindingRow row{.id = 7, .triage = FindingState::accepted, .anchor = 5, .finding = slowdown(2, 3)};
  EXPECT_EQ(matched({spike, slowdown(4, 5)}, {row}), (Ids{0, 7}));
}

std::vector<BuildId> first_builds(const std::vector<Finding>& findings, int hours_apart) {
  std::vector<BuildId> builds;
  for (const FindingGroup& group : group_findings(findings, timeline_of(20, hours_apart)))
    builds.push_back(group.first_bad);
  return builds;
}

TEST(Grouping, ALateSightOfTheSameEventJoinsIt) {
  EXPECT_EQ(first_builds({slowdown(2, 3, "102"), slowdown(1, 6, "102")}, 24), Ids{3});
  EXPECT_EQ(first_builds({slowdown(2, 3), slowdown(1, 6)}, 1), Ids{3});
}

TEST(Grouping, OtherEventsStayApart) {
  EXPECT_EQ(first_builds({slowdown(2, 3, "102"), slowdown(3, 6, "102")}, 24), (Ids{3, 6}));
  EXPECT_EQ(first_builds({slowdown(2, 3, "102"), slowdown(1, 12, "102")}, 24), (Ids{3, 12}));
  EXPECT_EQ(first_builds({slowdown(2, 3, "102"), slowdown(1, 6, "101")}, 24), (Ids{3, 6}));
  EXPECT_EQ(first_builds({slowdown(2, 3), slowdown(1, 6)}, 24), (Ids{3, 6}));
}

TEST(Present, FollowsAPartialFixUntilTheEnd) {
  Finding finding = slowdown(2, 3);
  finding.now = {Status::ok, 1.5, {"110"}};
  EXPECT_EQ(as_it_stands(finding).ratio, 1.5);
  EXPECT_EQ(cost_ms(as_it_stands(finding), 4), 2);
  finding.fixed_at = 9;
  EXPECT_EQ(as_it_stands(finding).ratio, 4);
}

TEST(Ruling, AnythingNewOrClearlyWorseIsNotCovered) {
  const auto wrong = [](double error, const char* solver) {
    return Snapshot{Status::wrong, 1, {solver}, NumericalError{Metric::rel_l2, error}};
  };
  EXPECT_FALSE(is_worse(FindingKind::wrong_result, wrong(0.002, "1"), wrong(0.004, "1")));
  EXPECT_TRUE(is_worse(FindingKind::wrong_result, wrong(0.002, "1"), wrong(HUGE_VAL, "1")));
  EXPECT_TRUE(is_worse(FindingKind::wrong_result, wrong(0.002, "1"), wrong(0.002, "2")));
  EXPECT_TRUE(is_worse(FindingKind::failure, {Status::timeout}, {Status::crashed}));
  EXPECT_FALSE(is_worse(FindingKind::slowdown, {Status::ok, 4}, {Status::ok, 4.3}));
  EXPECT_TRUE(is_worse(FindingKind::slowdown, {Status::ok, 4}, {Status::ok, 5}));
}

TEST(Ruling, LapsesAndReturnsOnlyWithItsEvidence) {
  const Timeline timeline = timeline_of(9);
  FindingRow row{
      .ruling = Ruling{FindingState::accepted}, .triage = FindingState::accepted, .finding = slowdown(2, 3)};
  const auto review = [&](double ms, BuildId at) {
    row.finding.now = {Status::ok, ms, {"110"}};
    row.finding.changed_at = at;
    review_ruling(row, timeline);
    return row.triage.has_value();
  };
  EXPECT_TRUE(review(4, 3));
  EXPECT_FALSE(review(9, 5));
  EXPECT_EQ(row.lapsed_at, 5);
  EXPECT_FALSE(review(4, 6));
  EXPECT_TRUE(review(4, 3));
}

TEST(Verdict, IsForWhatTheRunsBuildMadeNews) {
  const Course confirmed_later{.raised_at = 3, .confirmed_at = 4, .lapsed_at = 8};
  for (const BuildId build : {3, 4, 8}) EXPECT_EQ(verdict_of(confirmed_later, {10, build}), Verdict::fail);
  EXPECT_EQ(verdict_of(confirmed_later, {10, 5}), Verdict::pass);
  EXPECT_EQ(verdict_of({.raised_at = 3}, {10, 3}), Verdict::suspect);
  EXPECT_EQ(verdict_of({.raised_at = 3, .fixed_at = 4}, {10, 3}), Verdict::pass);
}

TEST(Verdict, IsNoFailureForWhatWasOverOnArrival) {
  const Course fixed{.raised_at = 3, .confirmed_at = 3, .fixed_at = 5, .fixed_by = 20};
  EXPECT_EQ(verdict_of(fixed, {10, 3}), Verdict::fail);
  EXPECT_EQ(verdict_of(fixed, {30, 3}), Verdict::pass);
  const Course dismissed{.raised_at = 3, .confirmed_at = 3, .dismissed_at = hour(5)};
  EXPECT_EQ(verdict_of(dismissed, {10, 3, hour(4)}), Verdict::fail);
  EXPECT_EQ(verdict_of(dismissed, {11, 3, hour(6)}), Verdict::pass);
}

}  // namespace
}  // namespace convwatch::server
