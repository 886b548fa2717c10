#include "agent/report/comparison_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "agent/report/cells.h"

namespace convwatch::agent {
namespace {

std::vector<std::string> row_of(const ComparedProblem& problem, bool with_suite) {
  const auto outcome = [](const ResultSummary* side) {
    return side != nullptr ? outcome_label(*side) : "absent";
  };
  const bool switched = problem.base != nullptr && problem.head != nullptr &&
                        problem.base->solver.id != problem.head->solver.id;
  const auto solver = [](const ResultSummary& side) {
    return side.solver.id.empty() ? "none" : solver_label(side.solver);
  };
  return {with_suite ? problem.latest().suite : "",
          problem_label(problem.latest().problem, problem.latest().layer),
          outcome(problem.base),
          outcome(problem.head),
          problem.ratio ? ratio_label(*problem.ratio) : "",
          problem.ratio ? (problem.difference_ms > 0 ? "+" : "") + format_ms(problem.difference_ms) : "",
          problem.ratio ? fmt::format("{:.1f}%", 100 * problem.share) : "",
          switched ? solver(*problem.base) + " -> " + solver(*problem.head)
                   : solver_label(problem.latest().solver)};
}

Table environment_changes(const StringMap& base, const StringMap& head) {
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (const auto& [name, value] : base) values[name].first = value;
  for (const auto& [name, value] : head) values[name].second = value;
  Table table{{{"environment"}, {"base"}, {"head"}}};
  for (const auto& [name, both] : values) {
    if (both.first != both.second) table.rows.push_back({name, both.first, both.second});
  }
  return table;
}

bool has_several_suites(const Comparison& comparison) {
  return std::ranges::any_of(comparison.problems, [&](const ComparedProblem& problem) {
    return problem.latest().suite != comparison.problems.front().latest().suite;
  });
}

// The most slowed first.
Table suite_table(const Comparison& comparison) {
  const std::map<std::string_view, SuiteTotals> totals = totals_by_suite(comparison);
  std::vector<std::pair<std::string_view, SuiteTotals>> suites(totals.begin(), totals.end());
  const auto ratio = [](const auto& suite) { return suite.second.head_ms / suite.second.base_ms; };
  std::ranges::stable_sort(suites, std::greater(), ratio);
  constexpr auto kRight = Table::Align::right;
  Table table{{{"suite"}, {"base step", kRight}, {"head step", kRight}, {"ratio", kRight}}};
  for (const auto& suite : suites) {
    table.rows.push_back({std::string(suite.first), format_ms(suite.second.base_ms),
                          format_ms(suite.second.head_ms), fmt::format("{:.3f}x", ratio(suite))});
  }
  return table;
}

void report_gaps(Page& page, std::string_view side, const ComparedRun& run) {
  if (!run.own_suites.empty())
    page.line(fmt::format("Suites that only the {} has: {}.", side, fmt::join(run.own_suites, ", ")));
  if (!run.missing_shards.empty())
    page.line(fmt::format("Shards that the {} lacks: {}.", side, fmt::join(run.missing_shards, ", ")));
}

// Each problem once, however many suites hold it.
void report_kernel_changes(Page& page, const Comparison& comparison, std::size_t top) {
  std::set<std::string_view> seen;
  for (const ComparedProblem& problem : comparison.problems) {
    const ResultSummary& head = problem.latest();
    if (problem.kernel_change.empty() || !seen.insert(head.problem).second) continue;
    if (seen.size() == 1) page.heading("Other kernels under the same solver");
    if (seen.size() <= top)
      page.item(fmt::format("{}: {}", problem_label(head.problem, head.layer), problem.kernel_change));
  }
  if (seen.size() > top) page.item(fmt::format("and {} more", seen.size() - top));
  if (!seen.empty()) page.line("");
}

void append_suites(std::string& out, const Comparison& comparison) {
  const char* separator = "";
  for (const auto& [suite, totals] : totals_by_suite(comparison)) {
    if (suite.empty()) continue;
    append_json_string(out.append(std::exchange(separator, ",")) += R"({"suite":)", suite);
    append_json_number(out += R"(,"base_ms":)", totals.base_ms);
    append_json_number(out += R"(,"head_ms":)", totals.head_ms);
    out += '}';
  }
}

void append_side(std::string& out, const ResultSummary* side) {
  if (side == nullptr) {
    out += "null";
    return;
  }
  append_json_number(out += fmt::format(R"({{"status":"{}","time_ms":)", name_of(side->status)),
                     side->time_ms.value_or(NAN));
  append_json_string(out += R"(,"solver":{"id":)", side->solver.id);
  append_json_string(out += R"(,"name":)", side->solver.name);
  out += "}}";
}

}  // namespace

void report_comparison(Page& page, const ComparedRun& base, const ComparedRun& head,
                       const Comparison& comparison, std::size_t top) {
  constexpr auto kRight = Table::Align::right;
  page.heading(fmt::format("Base {}, head {}", base.name, head.name));
  const bool several = has_several_suites(comparison);
  Table table{{{"suite"},
               {"layer"},
               {"base", kRight},
               {"head", kRight},
               {"ratio", kRight},
               {"a step", kRight},
               {"share", kRight},
               {"solver"}}};
  const std::size_t shown = std::min(top, comparison.problems.size());
  for (const ComparedProblem& problem : std::span(comparison.problems).first(shown)) {
    table.rows.push_back(row_of(problem, several));
  }
  page.table(table);
  if (shown < comparison.problems.size()) {
    page.line(
        fmt::format("These are the worst {} of {}; --top shows more.", shown, comparison.problems.size()));
  }
  report_kernel_changes(page, comparison, top);
  if (several) page.table(suite_table(comparison));
  report_gaps(page, "base", base);
  report_gaps(page, "head", head);
  page.table(environment_changes(base.environment, head.environment));
  if (comparison.geomean_ratio) {
    page.line(fmt::format("{} in both: {} to {} {} ({:.3f}x; geometric mean {:.3f}x).",
                          counted(comparison.compared, "problem"), format_ms(comparison.base_ms),
                          format_ms(comparison.head_ms), several ? "for a step of each suite" : "a step",
                          comparison.head_ms / comparison.base_ms, *comparison.geomean_ratio));
  } else {
    page.line("No problem has a time in both.");
  }
  page.line(fmt::format("Winner changed: {}. Over 2x slower: {}. Over 10% slower: {}.",
                        comparison.count(Change::solver_changed), comparison.count_slower_than(2),
                        comparison.count_slower_than(1.1)));
  page.line(fmt::format("Emptied: {}. Broken: {}. Repaired: {}. Added: {}. Removed: {}.",
                        comparison.count(Change::emptied), comparison.count(Change::broken),
                        comparison.count(Change::repaired), comparison.count(Change::added),
                        comparison.count(Change::removed)));
}

std::string comparison_json(const Comparison& comparison) {
  std::string out = fmt::format(R"({{"compared":{},"over_2x_slower":{})", comparison.compared,
                                comparison.count_slower_than(2));
  for (const Change change : {Change::solver_changed, Change::emptied, Change::broken, Change::repaired,
                              Change::added, Change::removed}) {
    out += fmt::format(R"(,"{}":{})", name_of(change), comparison.count(change));
  }
  append_json_number(out += R"(,"base_ms":)", comparison.base_ms);
  append_json_number(out += R"(,"head_ms":)", comparison.head_ms);
  append_json_number(out += R"(,"geomean_ratio":)", comparison.geomean_ratio.value_or(NAN));
  append_suites(out += R"(,"suites":[)", comparison);
  out += R"(],"layers":[)";
  for (const ComparedProblem& problem : comparison.problems) {
    out += &problem == comparison.problems.data() ? "\n" : ",\n";
    append_json_string(out += R"({"problem":)", problem.latest().problem);
    append_json_string(out += R"(,"layer":)", problem.latest().layer);
    append_json_string(out += R"(,"change":)", name_of(problem.change));
    append_json_number(out += R"(,"ratio":)", problem.ratio.value_or(NAN));
    append_json_number(out += R"(,"delta_ms":)", problem.ratio ? problem.difference_ms : NAN);
    append_json_number(out += R"(,"share":)", problem.ratio ? problem.share : NAN);
    if (!problem.latest().suite.empty()) append_json_string(out += R"(,"suite":)", problem.latest().suite);
    if (!problem.kernel_change.empty())
      append_json_string(out += R"(,"kernel_change":)", problem.kernel_change);
    append_side(out += R"(,"base":)", problem.base);
    append_side(out += R"(,"head":)", problem.head);
    out += '}';
  }
  return out + "\n]}\n";
}

}  // namespace convwatch::agent
