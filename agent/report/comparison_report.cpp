#include "agent/report/comparison_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "agent/report/cells.h"

namespace convwatch::agent {
namespace {

std::vector<std::string> row_of(const ComparedProblem& problem) {
  const auto outcome = [](const ResultSummary* side) {
    return side != nullptr ? outcome_label(*side) : "absent";
  };
  const bool switched = problem.base != nullptr && problem.head != nullptr &&
                        problem.base->solver.id != problem.head->solver.id;
  const auto solver = [](const ResultSummary& side) {
    return side.solver.id.empty() ? "none" : solver_label(side.solver);
  };
  return {problem_label(problem.latest().problem, problem.latest().layer),
          outcome(problem.base),
          outcome(problem.head),
          problem.ratio ? fmt::format("{:.2f}x", *problem.ratio) : "",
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
  Table table{{{"layer"},
               {"base", kRight},
               {"head", kRight},
               {"ratio", kRight},
               {"a step", kRight},
               {"share", kRight},
               {"solver"}}};
  const std::size_t shown = std::min(top, comparison.problems.size());
  for (const ComparedProblem& problem : std::span(comparison.problems).first(shown)) {
    table.rows.push_back(row_of(problem));
  }
  page.table(table);
  if (shown < comparison.problems.size()) {
    page.line(
        fmt::format("These are the worst {} of {}; --top shows more.", shown, comparison.problems.size()));
  }
  page.table(environment_changes(base.environment, head.environment));
  if (comparison.geomean_ratio) {
    page.line(fmt::format("{} in both: {} to {} a step ({:.3f}x; geometric mean {:.3f}x).",
                          counted(comparison.compared, "problem"), format_ms(comparison.base_ms),
                          format_ms(comparison.head_ms), comparison.head_ms / comparison.base_ms,
                          *comparison.geomean_ratio));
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
  out += R"(,"layers":[)";
  for (const ComparedProblem& problem : comparison.problems) {
    out += &problem == comparison.problems.data() ? "\n" : ",\n";
    append_json_string(out += R"({"problem":)", problem.latest().problem);
    append_json_string(out += R"(,"layer":)", problem.latest().layer);
    append_json_string(out += R"(,"change":)", name_of(problem.change));
    append_json_number(out += R"(,"ratio":)", problem.ratio.value_or(NAN));
    append_json_number(out += R"(,"delta_ms":)", problem.ratio ? problem.difference_ms : NAN);
    append_side(out += R"(,"base":)", problem.base);
    append_side(out += R"(,"head":)", problem.head);
    out += '}';
  }
  return out + "\n]}\n";
}

}  // namespace convwatch::agent
