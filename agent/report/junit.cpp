#include "agent/report/junit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "agent/report/cells.h"

namespace convwatch::agent {
namespace {

std::string xml(std::string_view text) {
  std::string out;
  for (const char c : one_line(clean_text(text, text.size()))) {
    const bool special = c == '<' || c == '>' || c == '&' || c == '"';
    out += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    // U+FFFE and U+FFFF are UTF-8 but not XML.
    if (out.ends_with("\xEF\xBF\xBE") || out.ends_with("\xEF\xBF\xBF")) out.back() = '\xBD';
  }
  return out;
}

struct Case {
  const Result* result = nullptr;  // null for the step time, and for a problem that went missing
  std::optional<double> baseline_ms;
  std::vector<const Objection*> objections;

  bool skipped() const { return objections.empty() && result->status != Status::ok; }
};

std::string case_xml(const Run& run, std::string_view problem, const Case& test) {
  Result absent;
  if (problem.starts_with(kStepPrefix)) absent.layer = "step time";
  const Result& result = test.result != nullptr ? *test.result : absent;
  const ResultSummary summary = summarize(result);
  std::string out = fmt::format(
      "    <testcase classname=\"{}\" name=\"{}{}{}\" time=\"{:.6f}\">\n", xml(run.target + "." + run.suite),
      xml(result.layer), result.layer.empty() ? "" : " ", xml(problem), summary.time_ms.value_or(0) / 1e3);
  if (!test.objections.empty()) {
    std::string text;
    for (const Objection* objection : test.objections) text += xml(objection->message) + "\n";
    out += fmt::format("      <failure type=\"{}\" message=\"{}\">{}{}</failure>\n",
                       xml(test.objections[0]->kind), xml(test.objections[0]->message), text,
                       xml(result.reproduce));
  } else if (test.skipped()) {
    out += fmt::format("      <skipped message=\"{}: {}\"/>\n", name_of(result.status), xml(result.detail));
  }
  if (summary.time_ms) {
    const std::string against = test.baseline_ms
                                    ? fmt::format(" (baseline {}, {})", format_ms(*test.baseline_ms),
                                                  ratio_label(*summary.time_ms / *test.baseline_ms))
                                    : "";
    out += fmt::format("      <system-out>{}{}, solver {}, error {}</system-out>\n",
                       format_ms(*summary.time_ms), against, xml(solver_label(result.solver)),
                       result.error ? error_label(result.error) : "not checked");
  }
  return out + "    </testcase>\n";
}

std::string properties_xml(const StepTime& step) {
  const auto property = [](const char* name, double value) {
    return fmt::format("      <property name=\"{}\" value=\"{:.6g}\"/>\n", name, value);
  };
  return "    <properties>\n" + property("step_ms", step.ms) +
         (step.change ? property("change", *step.change) : "") + "    </properties>\n";
}

std::string error_xml(std::string_view classname, std::string_view name, std::string_view message) {
  return fmt::format(
      "    <testcase classname=\"{}\" name=\"{}\">\n      <error message=\"{}\"/>\n    </testcase>\n",
      xml(classname), name, xml(message));
}

struct Counts {
  std::size_t tests = 0;
  std::size_t failures = 0;
  std::size_t errors = 0;
  std::size_t skipped = 0;
};

std::string test_suite_xml(std::string_view name, const Counts& counts, std::string_view body) {
  return fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  "
      "</testsuite>\n",
      xml(name), counts.tests, counts.failures, counts.errors, counts.skipped, body);
}

std::string gaps_xml(std::span<const std::string> gaps) {
  if (gaps.empty()) return "";
  return test_suite_xml("convwatch-agent", {.tests = 1, .errors = 1},
                        error_xml("convwatch-agent", "complete", fmt::format("{}", fmt::join(gaps, "; "))));
}

std::string suite_xml(const JudgedRun& judged, bool require_baseline) {
  std::map<std::string_view, Case> cases;
  for (std::size_t i = 0; i < judged.run.results.size(); ++i) {
    const Result& result = judged.run.results[i];
    cases[result.problem] = {.result = &result, .baseline_ms = baseline_of(judged, i)};
  }
  for (const Objection& objection : judged.objections)
    cases[objection.problem].objections.push_back(&objection);
  std::string body = judged.step ? properties_xml(*judged.step) : "";
  std::size_t failures = 0;
  std::size_t skipped = 0;
  for (const auto& [problem, test] : cases) {
    body += case_xml(judged.run, problem, test);
    failures += test.objections.empty() ? 0 : 1;
    skipped += test.skipped() ? 1 : 0;
  }
  const std::string lack = require_baseline ? lack_of_baseline(judged) : "";
  const std::size_t errors = lack.empty() ? 0 : 1;
  if (errors > 0) body += error_xml(judged.run.target + "." + judged.run.suite, "baseline", lack);
  return test_suite_xml(
      judged.run.suite + " on " + judged.run.target,
      {.tests = cases.size() + errors, .failures = failures, .errors = errors, .skipped = skipped}, body);
}

}  // namespace

std::string junit_report(std::span<const JudgedRun> runs, bool require_baseline,
                         std::span<const std::string> gaps) {
  std::string out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"convwatch\">\n";
  for (const JudgedRun& judged : runs) out += suite_xml(judged, require_baseline);
  return out + gaps_xml(gaps) + "</testsuites>\n";
}

}  // namespace convwatch::agent
