#include "protocol/run_json.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace convwatch {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

const std::string kDocument = R"({"format": 1, "id": "a", "target": "mi355x", "suite": "resnet50",
  "build": {"label": "20260910", "date": "2026-09-10T02:00:00Z"}, "environment": {"host": "ci-07"},
  "extra": {"big": 18446744073709551615, "list": [true, null, "\u00e9", []]},
  "results": [{"problem": "bench:one", "status": "ok", "solver": {"id": "102", "config": {"tile": 4}},
               "time_ms": [2.5, 3], "error": {"metric": "rel_l2", "value": 2.1e-6}, "layer": null, "mine": 1},
              {"problem": "bench:two", "count": 3, "status": "crashed"}]})";

std::string edited(const std::string& from, const std::string& to) {
  std::string text = kDocument;
  return text.replace(text.find(from), from.size(), to);
}

TEST(RunJson, ReadsDefaultsAndKeepsUnknownFields) {
  const auto run = parse_run("\xEF\xBB\xBF" + kDocument + "\r\n");
  EXPECT_EQ(run.branch, "main");
  EXPECT_FALSE(run.partial);
  EXPECT_EQ(run.unknown,
            (UnknownFields{{"extra", R"({"big":18446744073709551615,"list":[true,null,"é",[]]})"}}));
  ASSERT_EQ(run.results.size(), 2U);
  EXPECT_EQ(run.results[0].time_ms, (std::vector{2.5, 3.0}));
  EXPECT_EQ(run.results[0].solver, (Solver{"102", "", R"({"tile":4})"}));
  EXPECT_EQ(run.results[0].error, (NumericalError{Metric::rel_l2, 2.1e-6}));
  EXPECT_EQ(run.results[1].count, 3);
  EXPECT_EQ(parse_run(to_json(run)), run);
}

TEST(RunJson, ErrorsNameTheFieldAndTheCause) {
  const std::vector<std::array<std::string, 3>> edits = {
      {R"("format": 1)", R"("format": 2)", "format: is 2, but this release reads format 1"},
      {R"("id": "a",)", "", "id: is required"},
      {R"("id": "a",)", R"("id": "a", "id": "b",)", "id: appears twice"},
      {R"("mi355x")", R"("a\u0000")", "target: must not hold a NUL"},
      {R"("label": "20260910",)", "", "build.label: is required"},
      {"09-10T", "02-30T", "build.date: '2026-02-30T02:00:00Z' is not a day"},
      {R"("ci-07")", "7", "environment.host: must be a string, found '7'"},
      {R"("102")", "102", "results[0].solver.id: must be a string"},
      {"[2.5, 3]", "[2.5, 0]", "results[0].time_ms[1]: must be above 0"},
      {"[2.5, 3]", "[NaN]", "results[0].time_ms[0]: must be a number, found 'NaN'"},
      {"[2.5, 3]", "[1e999]", "results[0].time_ms[0]: must be a finite number"},
      {"[2.5, 3]", "2.5", "results[0].time_ms: must be an array"},
      {"[2.5, 3]", "[2.5 3]", "results[0].time_ms: is not valid JSON"},
      {"crashed", "ok", "results[1].time_ms: needs at least one sample"},
      {"crashed", "fine", "results[1].status: 'fine' is not one of ok, wrong,"},
      {R"("count": 3)", R"("count": 1.5)", "results[1].count: must be a whole number"},
      {"bench:two", "bench:one", "results[1].problem: repeats results[0].problem"},
      {"bench:two", "conv-up", "results[1].problem: 'conv-up' is not a problem key"},
      {"true, null", "true, nul", "extra.list[1]: is not valid JSON"},
      {"}]}", "}]} {}", "document: is not valid JSON (more text"},
  };
  for (const auto& [from, to, message] : edits) {
    const std::string text = edited(from, to);
    EXPECT_THAT([&] { parse_run(text); }, ThrowsMessage<InputError>(StartsWith(message)));
  }
}

TEST(RunJson, RefusesEveryTruncation) {
  for (std::size_t size = 0; size < kDocument.size(); ++size) {
    EXPECT_THROW(parse_run(kDocument.substr(0, size)), InputError) << size;
  }
}

TEST(RunJson, LimitsAreTheirOwnError) {
  const auto limit = [](const char* text) { return ThrowsMessage<LimitError>(HasSubstr(text)); };
  EXPECT_THAT([] { parse_run(edited("[]", std::string(5000, '[') + std::string(5000, ']'))); },
              limit("nesting"));
  EXPECT_THAT([] { parse_run(edited("mi355x", std::string(513, 'x'))); }, limit("target: has more than"));
  std::string samples;
  for (std::size_t i = 0; i < run_limits::kSamples; ++i) samples += "1,";
  EXPECT_THAT([&] { parse_run(edited("2.5,", samples)); }, limit("10000 samples"));
}

RC_GTEST_PROP(RunJson, AnyRunReadsBackAndIsJsonToOthers, (const std::string& bytes, unsigned ticks)) {
  const std::string text = clean_text(bytes, run_limits::kNameBytes);
  auto run = parse_run(kDocument);
  run.environment[text] = text;
  run.build.date += std::chrono::microseconds(ticks);
  Result& result = run.results[0];
  result.layer = result.detail = result.reproduce = result.conditions["throttle"] = text;
  result.time_ms.push_back((ticks + 1.0) / 7);
  result.error->value = HUGE_VAL;
  result.check = Check{CheckMethod::sampled, 0.25, HUGE_VAL};
  result.diagnosis = Diagnosis{0.5, std::int64_t{ticks} << 8, text, 3, 4, 0.7};
  result.candidates.push_back(result);
  const std::string json = to_json(run);
  RC_ASSERT(parse_run(json) == run);
  RC_ASSERT(nlohmann::json::parse(json)["environment"][text].get<std::string>() == text);
}

}  // namespace
}  // namespace convwatch
