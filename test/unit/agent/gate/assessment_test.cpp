#include "agent/gate/assessment.h"

#include <gtest/gtest.h>

#include "agent/report/junit.h"
#include "agent/report/run_report.h"
#include "protocol/unverified.h"

namespace convwatch::agent {
namespace {

Finding slowdown(std::int64_t id, bool confirmed, bool open = true) {
  return {.id = id,
          .kind = "slowdown",
          .problem = "bench:a",
          .first_bad = std::to_string(id),
          .open = open,
          .confirmed = confirmed};
}

Assessment after(const std::vector<std::vector<Finding>>& answers) {
  Assessment assessment;
  for (const std::vector<Finding>& findings : answers) assessment.add({.findings = findings});
  return assessment;
}

Run run_with(Status status) {
  Run run{.target = "t", .suite = "net"};
  Result& result = run.results.emplace_back();
  result.problem = "bench:a";
  result.status = status;
  result.time_ms = {1};
  return run;
}

std::string text_of(const Caveats& caveats, Status status = Status::ok) {
  Page page(Markup::text);
  report_assessment(page, {run_with(status), Assessment{.caveats = caveats}});
  return page.str();
}

TEST(Assessment, TheEndOfOneFindingDoesNotHideAnotherOfItsKind) {
  EXPECT_EQ(after({{slowdown(1, true), slowdown(2, false)}, {slowdown(2, false, false)}}).verdict(),
            Verdict::fail);
  EXPECT_EQ(after({{slowdown(1, false)}, {slowdown(2, true, false)}}).verdict(), Verdict::suspect);
  EXPECT_EQ(after({{slowdown(1, true)}, {slowdown(2, false)}}).verdict(), Verdict::fail);
}

TEST(Assessment, ALaterWordReplacesTheEarlier) {
  EXPECT_EQ(after({{slowdown(1, true)}, {slowdown(1, true, false)}}).verdict(), Verdict::pass);
  EXPECT_EQ(after({{slowdown(1, false)}, {slowdown(2, true)}}).findings.size(), 1);
  Finding renumbered = slowdown(1, false, false);
  renumbered.id = 2;
  EXPECT_EQ(after({{slowdown(1, false)}, {renumbered}}).verdict(), Verdict::pass);
}

TEST(Assessment, WhatAWholeAnswerLeavesOutIsTakenBack) {
  const auto retracted = [](const Finding& finding, const Caveats& caveats) {
    Assessment assessment = after({{finding}});
    assessment.retract(run_with(Status::ok), {.caveats = caveats, .findings = {slowdown(2, true)}});
    return assessment;
  };
  const Caveats whole{.baseline = Baseline{}};
  EXPECT_EQ(retracted(slowdown(1, true), whole).verdict(), Verdict::suspect);
  EXPECT_TRUE(retracted(slowdown(1, true, false), whole).findings.empty());
  EXPECT_EQ(retracted({.kind = "broad_slowdown", .problem = "step:net", .confirmed = true}, whole).verdict(),
            Verdict::suspect);

  EXPECT_EQ(retracted(slowdown(2, true), whole).verdict(), Verdict::fail);
  EXPECT_EQ(retracted({.problem = "bench:b", .confirmed = true}, whole).verdict(), Verdict::fail);
  EXPECT_EQ(retracted({.problem = "bench:a", .confirmed = true, .late = true}, whole).verdict(),
            Verdict::fail);
  EXPECT_EQ(retracted(slowdown(1, true), {}).verdict(), Verdict::fail);
  EXPECT_EQ(retracted(slowdown(1, true), {.baseline = Baseline{}, .findings_left_out = 1}).verdict(),
            Verdict::fail);
}

TEST(Verdict, SaysHowFarItGoes) {
  EXPECT_EQ(text_of({}), "Verdict: pass\n");
  EXPECT_EQ(text_of({}, Status::out_of_memory), "Verdict: pass, with nothing measured\n");
  EXPECT_EQ(text_of({.standing = 2, .baseline = Baseline{"b7", 3, 4}}),
            "Verdict: pass, with 2 regressions still open\n"
            "  Standing: 2 problems with a confirmed regression that is open or acknowledged.\n"
            "  Baseline: build b7; 3 of 4 results compared.\n");
  EXPECT_EQ(text_of({.warnings = {"Odd."},
                     .baseline = Baseline{"", 0, 1},
                     .findings_left_out = 5,
                     .findings_url = "u"}),
            "Verdict: pass, with no time judged\n"
            "  Warning: Odd.\n"
            "  Baseline: none; 0 of 1 result compared.\n"
            "  All findings, with the 5 left out here:\n    u\n");
}

TEST(Verdict, IsNoPlainPassOverWhatWasNotVerified) {
  convwatch::Run run = run_with(Status::error);
  run.results[0].detail = std::string(kNotVerified) + "the check saw no element";
  Page page(Markup::text);
  report_assessment(page, {run, Assessment{}});
  EXPECT_EQ(page.str(), "Verdict: pass, with results not verified\n");
}

TEST(Results, NameTheOtherSolversThatFailedWhateverThePickDid) {
  for (const Status status : {Status::ok, Status::crashed}) {
    convwatch::Run run = run_with(status);
    run.results[0].candidates = {{.status = Status::timeout, .solver = {"7"}},
                                 {.status = Status::out_of_memory, .solver = {"8"}}};
    Page page(Markup::text);
    report_results(page, run, 0);
    EXPECT_TRUE(page.str().ends_with("Other solvers that failed\n  bench:a, solver 7: timeout\n"))
        << page.str();
  }
}

TEST(Summary, TellsOnceOfPicksThatAreRightButCoarse) {
  convwatch::Run run = run_with(Status::ok);
  run.results[0].detail = "right, but with 650 times the error of a plain sum";
  run.results[0].solver.id = "17";
  run.results[0].error = {.value = 0.007};
  run.results.push_back(run.results[0]);
  Page page(Markup::text);
  report_summary(page, run);
  EXPECT_TRUE(
      page.str().ends_with("\nThe pick is far less accurate than its type allows in 2 results. In bench:a, "
                           "solver 17 errs by 7.0e-03: "
                           "right, but with 650 times the error of a plain sum.\n"))
      << page.str();
}

TEST(Junit, ABroadSlowdownIsACaseOfItsOwn) {
  JudgedRun judged{run_with(Status::ok),
                   after({{{.kind = "broad_slowdown", .problem = "step:net", .confirmed = true}}})};
  judged.objections = objections(judged.run.results, judged.assessment, std::nullopt);
  const std::string xml = junit_report({&judged, 1});
  EXPECT_NE(xml.find(R"(tests="2" failures="1")"), std::string::npos) << xml;
  EXPECT_NE(xml.find(R"(name="step time step:net")"), std::string::npos) << xml;
}

}  // namespace
}  // namespace convwatch::agent
