#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <limits>
#include <random>

#include "server/detect/present.h"
#include "server/explain/reproduce.h"
#include "server/explain/sentences.h"
#include "server/explain/traits.h"

namespace convwatch::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string key(int c, const char* direction = "wgrad", int filter = 1, int stride = 1,
                const char* type = "fp32") {
  return fmt::format("conv-{}-{}-nchw-n1024-c{}-i56x56-k8-f{}x{}-p0x0-s{}x{}-d1x1-g1", direction, type, c,
                     filter, filter, stride, stride);
}

Finding slowdown(double before, double after, const char* from = "110", const char* to = "110") {
  return {.first_bad = 2,
          .confirmed_at = 2,
          .ratio = after / before,
          .before = {Status::ok, before, {from}},
          .after = {Status::ok, after, {to}}};
}

Finding of_kind(FindingKind kind, Finding finding = slowdown(1, 1)) {
  finding.kind = kind;
  return finding;
}

IncidentFacts incident(Cause cause, std::vector<AffectedLayer> affected,
                       std::vector<UnaffectedLayer> rest = {}) {
  SuiteCost suite{"model"};
  for (const AffectedLayer& layer : affected) suite.cost_ms += cost_ms(layer.finding, layer.count);
  return {.cause = cause,
          .affected = std::move(affected),
          .suites = {suite},
          .unaffected = std::move(rest),
          .last_good = RunFacts{.build = {"good"}},
          .first_bad = {.build = {"bad"}}};
}

std::string summary(Cause cause, const Finding& finding, std::optional<Diagnosis> diagnosis = {}) {
  return explain(incident(cause, {{key(8), "conv1", 1, finding, std::move(diagnosis)}})).summary;
}

std::vector<std::string> traits(const std::vector<std::string>& affected,
                                const std::vector<std::string>& rest) {
  return separating_traits(std::vector<std::string_view>(affected.begin(), affected.end()),
                           std::vector<std::string_view>(rest.begin(), rest.end()));
}

TEST(Sentence, OneLayerHasItsTimes) {
  EXPECT_EQ(
      summary(Cause::slowdown, slowdown(2, 15.4)),
      "conv1 wgrad became 7.7x slower (2.00 ms to 15.4 ms) in build bad with unchanged solver 110, costing "
      "13.4 ms per step.");
}

TEST(Sentence, ASuspicionSaysSo) {
  Finding finding = slowdown(1, 1.1);
  finding.confirmed_at.reset();
  EXPECT_THAT(summary(Cause::slowdown, finding), HasSubstr("; suspected until another run confirms it."));
}

TEST(Sentence, OtherKnobsAreNotAnUnchangedSolver) {
  Finding finding = slowdown(1, 2);
  finding.after.solver.config = "tile=4";
  EXPECT_THAT(summary(Cause::slowdown, finding), HasSubstr("with other tuning of solver 110"));
}

TEST(Sentence, AScaleIsNamedOnlyWhereItExplainsTheError) {
  const auto wrong = [](double error, Diagnosis diagnosis) {
    Finding finding = of_kind(FindingKind::wrong_result);
    finding.after.error = {Metric::rel_l2, error};
    return summary(Cause::numerics, finding, diagnosis);
  };
  EXPECT_THAT(wrong(0.55, {.scale = 0.7}), HasSubstr(": the output is scaled by 0.70."));
  EXPECT_THAT(wrong(1.4, {.scale = 0.01}), HasSubstr(": the error is 1.4."));
  EXPECT_THAT(wrong(0.9, {.boundary = "2^31 elements", .scale = 0.5}),
              HasSubstr(": the errors begin where a tensor crosses 2^31 elements."));
  EXPECT_THAT(wrong(std::numeric_limits<double>::infinity(), {}), HasSubstr("holds NaN or infinity"));
}

TEST(Sentence, WrongOutputsGoByTheirNames) {
  using Outputs = std::vector<OutputReport>;
  const auto said = [](const std::vector<Outputs>& all, const char* direction = "wgrad") {
    Finding finding = of_kind(FindingKind::wrong_result);
    finding.after.error = NumericalError{.value = 0.3};
    std::vector<AffectedLayer> layers;
    for (const Outputs& outputs : all) {
      const std::string name = std::to_string(layers.size());
      layers.push_back({.problem = fmt::format("norm-{}-{}", direction, name),
                        .layer = "n" + name,
                        .finding = finding,
                        .outputs = outputs});
    }
    const std::string sentence = explain(incident(Cause::numerics, layers)).summary;
    return sentence.substr(sentence.find(':') + 2);
  };
  const auto wrong = [](const char* name, std::optional<double> scale = {}) {
    return OutputReport{name, 0.3, Status::wrong, scale};
  };
  const Outputs scaled{{"dgain"}, wrong("dshift_0", 0.69), wrong("dshift_1", 0.70), wrong("dshift_2", 0.70)};
  EXPECT_EQ(said({scaled, scaled}),
            "the shift gradient is 0.70 of the reference while the other outputs are right.");
  EXPECT_EQ(said({{wrong("dx", 0.5), wrong("dgain", 0.9)}, scaled}),
            "in n0 wgrad the x gradient and the gain gradient are 0.50 to 0.90 of the reference.");
  EXPECT_EQ(said({{{"dshift_0"}, wrong("dshift_1")}}),
            "the shift gradient dshift_1 is wrong while the other outputs are right, and the error is 0.3.");
  EXPECT_EQ(said({{wrong("depth")}, {wrong("depth")}}, "fwd"),
            "depth is wrong, and in n0 fwd the error is 0.3.");
  EXPECT_EQ(said({{wrong("dshift_0", 0.38), wrong("dshift_1", 0.46), wrong("dshift_2", 0.47)}}),
            "the shift gradient is about 0.45 of the reference.");
  EXPECT_EQ(said({{{"dx"}, {"dgain"}}}), "the error is 0.3.");
}

TEST(Sentence, AWrongCandidateThatIsFasterIsAWarning) {
  EXPECT_EQ(
      summary(Cause::wrong_candidate, of_kind(FindingKind::wrong_candidate, slowdown(2, 1, "110", "156"))),
      "Solver 156 gives wrong results for conv1 wgrad in build bad but is not picked yet, and is faster "
      "than the pick.");
}

TEST(Sentence, ALayerWithTwoFindingsCountsOnce) {
  const IncidentFacts facts =
      incident(Cause::numerics, {{key(8), "conv1", 1, of_kind(FindingKind::accuracy_loss)},
                                 {key(8), "conv1", 1, of_kind(FindingKind::wrong_result)}});
  EXPECT_THAT(explain(facts).summary, testing::StartsWith("conv1 wgrad gave a wrong result"));
}

TEST(Sentence, TellsOfTheStepOrOfItsLayersWhicheverCostsIt) {
  const auto told = [](double layer_ms) {
    IncidentFacts facts = incident(
        Cause::slowdown,
        {{"step:model", "model", 0, of_kind(FindingKind::broad_slowdown, slowdown(100, 103, "", ""))},
         {key(8), "conv1", 1, slowdown(10, layer_ms)}});
    facts.suites = {{"model", 3}};
    return explain(facts).summary;
  };
  EXPECT_EQ(told(10.6),
            "The training step of model became 3% slower (100 ms to 103 ms) in build bad, costing 3.00 ms "
            "per step; "
            "most layers lost a little.");
  EXPECT_THAT(told(12.9), testing::StartsWith("conv1 wgrad became 29% slower"));
}

TEST(Sentence, UsersTextStaysOnOneLine) {
  const Explanation explanation =
      explain(incident(Cause::slowdown, {{key(8), "a\nb{}" + std::string(500, 'x'), 1, slowdown(1, 2)}}));
  EXPECT_THAT(explanation.summary, HasSubstr("a b{}"));
  EXPECT_LT(explanation.summary.size(), 300);
}

TEST(Traits, NameWhatSeparates) {
  EXPECT_THAT(traits({key(168), key(256)}, {key(167), key(8)}), ElementsAre("a tensor above 2^31 bytes"));
  EXPECT_THAT(traits({key(8, "fwd", 3), key(9, "fwd", 3)}, {key(8, "fwd")}), ElementsAre("a 3x3 filter"));
  EXPECT_THAT(traits({key(8, "fwd", 3, 2), key(9, "fwd", 1, 2)}, {key(8, "fwd")}), ElementsAre("stride 2x2"));
  EXPECT_THAT(traits({key(8, "fwd", 1, 1, "bf16"), key(9, "fwd", 1, 1, "bf16")}, {key(8, "fwd")}),
              ElementsAre("type bf16"));
}

TEST(Traits, AreNotMadeUp) {
  EXPECT_THAT(traits({key(8), key(9)}, {key(10)}), IsEmpty());
  EXPECT_THAT(traits({key(8, "fwd", 3)}, {key(8, "fwd")}), IsEmpty());
  EXPECT_THAT(traits({"bench:a", "bench:b"}, {key(8)}), IsEmpty());
}

TEST(Explanation, TheMachineIsBlamedOnlyForAUniformShift) {
  const auto explained = [](const std::vector<double>& ratios, double rest) {
    IncidentFacts facts = incident(Cause::slowdown, {}, {{key(1), "110", rest}, {key(2), "110", rest}});
    int c = 8;
    for (const double ratio : ratios) facts.affected.push_back({key(++c), "", 1, slowdown(1, ratio)});
    return explain(facts);
  };
  EXPECT_THAT(explained({1.2, 1.21, 1.19, 1.2}, 1.18).summary, HasSubstr("machine"));
  EXPECT_THAT(explained({1.2, 1.21, 1.19, 1.2}, 1).summary, Not(HasSubstr("machine")));
  EXPECT_THAT(explained({1.2, 2, 5, 9}, 1.18).summary, Not(HasSubstr("machine")));
}

TEST(Explanation, LinksTheCommitRange) {
  const auto url = [](const char* repository, const char* commit) {
    IncidentFacts facts = incident(Cause::slowdown, {{key(8), "", 1, slowdown(1, 2)}});
    facts.last_good->build.commit = "aaa";
    facts.first_bad.build = {.label = "bad", .commit = commit, .repository = repository};
    return explain(facts).commit_range.value().url;
  };
  EXPECT_EQ(url("https://git.test/a/b.git", "bbb"), "https://git.test/a/b/compare/aaa...bbb");
  EXPECT_EQ(url("https://gitlab.test/a/b/", "bbb"), "https://gitlab.test/a/b/-/compare/aaa...bbb");
  EXPECT_EQ(url("https://git.test/a/b", "../x?y"), "");
}

TEST(Commands, QuoteTheSolverOfAFault) {
  Result result;
  result.problem = key(8);
  const Finding wrong = of_kind(FindingKind::wrong_result, slowdown(1, 1, "1", "a b"));
  EXPECT_EQ(commands_for(wrong, "oneDNN", result).reproduce,
            "convwatch-agent run " + key(8) + " --solver 'a b'");
  EXPECT_EQ(commands_for(wrong, "oneDNN", result).driver, "");
  EXPECT_THAT(commands_for(slowdown(1, 2), "miopen", result).driver, HasSubstr("MIOpenDriver conv"));
}

TEST(Grouping, GoesByCauseAndBySharedSolvers) {
  const std::vector<Finding> findings{slowdown(1, 9, "110", "101"),       slowdown(1, 9, "110", "102"),
                                      slowdown(1, 9, "7", "8"),           slowdown(1, 2),
                                      of_kind(FindingKind::speedup),      of_kind(FindingKind::wrong_result),
                                      of_kind(FindingKind::accuracy_loss)};
  std::vector<std::vector<std::size_t>> members;
  for (const FindingGroup& group : group_findings(findings)) members.push_back(group.members);
  EXPECT_EQ(members, (std::vector<std::vector<std::size_t>>{{0, 1}, {2}, {3}, {5, 6}}));
}

RC_GTEST_PROP(Grouping, NeitherGroupsNorSentencesDependOnOrder, ()) {
  std::mt19937 random(*rc::gen::arbitrary<unsigned>());
  std::vector<AffectedLayer> layers(1 + random() % 12);
  int c = 160;
  for (AffectedLayer& layer : layers) {
    const auto solver = [&] { return std::array{"", "1", "2", "3", "4", "5", "6", "7"}[random() % 8]; };
    const auto kind = random() % 2 == 0 ? FindingKind::slowdown : static_cast<FindingKind>(random() % 10);
    layer = {key(++c, random() % 4 == 0 ? "fwd" : "wgrad"), "", 1,
             of_kind(kind, slowdown(1, 2 + static_cast<double>(random() % 3), solver(), solver()))};
  }
  const auto sentences = [&] {
    std::vector<Finding> findings;
    findings.reserve(layers.size());
    for (const AffectedLayer& layer : layers) findings.push_back(layer.finding);
    std::vector<std::string> all;
    for (const FindingGroup& group : group_findings(findings)) {
      IncidentFacts facts = incident(group.cause, {}, {{key(8), "1"}});
      for (const std::size_t member : group.members) facts.affected.push_back(layers[member]);
      all.push_back(explain(facts).summary);
    }
    return all;
  };
  const auto first = sentences();
  std::ranges::shuffle(layers, random);
  RC_ASSERT(sentences() == first);
}

}  // namespace
}  // namespace convwatch::server
