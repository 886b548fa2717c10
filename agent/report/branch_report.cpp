#include "agent/report/branch_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "agent/report/cells.h"

namespace convwatch::agent {
namespace {

constexpr auto kRight = Table::Align::right;
constexpr std::size_t kMostBytes = 60'000;  // GitHub takes 65,536 characters
constexpr std::size_t kMostRows = 24;

std::string ratio_label(double ratio) {
  return fmt::format("{:.{}f}x", ratio, ratio < 10 ? 2 : 1);
}

std::string headline(const BranchCheck& check) {
  if (check.targets.empty()) return "The server has no target.";
  std::vector<std::string> parts;
  for (const Checked outcome : {Checked::fail, Checked::suspect, Checked::unchecked, Checked::pass}) {
    const auto count = std::ranges::count(check.targets, outcome, &TargetCheck::outcome);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(outcome)));
  }
  return fmt::format("Branch {}{}, on {}: {}.", check.branch,
                     check.revision.empty() ? "" : " at " + check.revision,
                     counted(check.targets.size(), "target"), fmt::join(parts, ", "));
}

std::string notes_on(const SuiteCheck& suite) {
  std::vector<std::string> notes = suite.gaps;
  if (suite.built.standing > 0 && suite.outcome != Checked::fail)
    notes.push_back(counted(suite.built.standing, "regression") + " of the baseline still open");
  return fmt::format("{}", fmt::join(notes, "; "));
}

std::vector<std::string> target_row(const TargetCheck& target) {
  std::vector<std::string> row{target.target, std::string(name_of(target.outcome)), "", "", "", target.gap};
  if (target.suites.empty()) return row;
  std::set<std::string> builds;
  Baseline sum;
  for (const SuiteCheck& suite : target.suites) {
    if (const Baseline& own = suite.baseline; !own.build.empty())
      builds.insert(own.branch == kMainBranch ? own.build : own.build + " of " + own.branch);
    sum.compared += suite.baseline.compared;
    sum.results += suite.baseline.results;
    if (const std::string notes = notes_on(suite); row[5].empty() && !notes.empty())
      row[5] = target.suites.size() > 1 ? suite.built.suite + ": " + notes : notes;
  }
  row[2] = builds.empty() ? "none" : fmt::format("{}", fmt::join(builds, ", "));
  row[3] = fmt::format("{} of {}", sum.compared, sum.results);
  row[4] =
      fmt::format("{} of {}", target.suites.size(), std::max(target.suites.size(), target.nightly_suites));
  return row;
}

Table suite_table(const TargetCheck& target) {
  Table table{{{"suite"}, {"baseline", kRight}, {"step", kRight}, {"ratio", kRight}, {"verdict"}, {"note"}}};
  for (const SuiteCheck& suite : target.suites) {
    const auto& [ms, change] = suite.built.step;
    // The change is over the layers that both have, so only then does it lead back to a whole step.
    table.rows.push_back({suite.built.suite,
                          change && suite.whole_baseline ? format_ms(ms / (1 + *change)) : "",
                          ms > 0 ? format_ms(ms) : "", change ? ratio_label(1 + *change) : "",
                          std::string(name_of(suite.outcome)), notes_on(suite)});
  }
  return table;
}

std::optional<double> ratio_of(const ListedFinding& finding) {
  const auto time = [](const std::optional<ResultSummary>& side) {
    return side && side->status == Status::ok ? side->time_ms.value_or(0) : 0;
  };
  const double before = time(finding.before);
  const double after = time(finding.after);
  return before > 0 && after > 0 ? std::optional(after / before) : std::nullopt;
}

bool is_open_regression(const ListedFinding& finding) {
  return finding.regression && !finding.fixed;
}

std::vector<std::string> finding_row(const ListedFinding& finding) {
  std::string kind = finding.kind;
  std::ranges::replace(kind, '_', ' ');
  const std::string layer = is_step_key(finding.problem) ? "step of " + finding.layer
                                                         : problem_label(finding.problem, finding.layer);
  // Its readings are those of the regression that has ended.
  if (finding.fixed)
    return {layer, kind + (finding.confirmed ? ", fixed" : ", suspected and cleared"), "", "", "", ""};
  const std::optional<double> ratio = ratio_of(finding);
  const std::string from = finding.before ? finding.before->solver.id : "";
  const std::string to = finding.after ? finding.after->solver.id : "";
  return {layer,
          is_open_regression(finding) && !finding.confirmed ? kind + ", suspected" : kind,
          finding.before ? outcome_label(*finding.before) : "",
          finding.after ? outcome_label(*finding.after) : "",
          ratio ? ratio_label(*ratio) : "",
          from.empty() || to.empty() || from == to ? to : from + " to " + to};
}

// Regressions lead, and among them those without a time.
Table finding_table(std::vector<ListedFinding> findings) {
  std::ranges::stable_sort(findings, std::greater(), [](const ListedFinding& finding) {
    const bool regression = is_open_regression(finding);
    return std::tuple(regression, finding.confirmed,
                      std::abs(std::log(ratio_of(finding).value_or(regression ? HUGE_VAL : 1))));
  });
  Table table{
      {{"layer"}, {"finding"}, {"baseline", kRight}, {"branch", kRight}, {"ratio", kRight}, {"solver"}}};
  for (const ListedFinding& finding : findings) table.rows.push_back(finding_row(finding));
  return table;
}

void add_cut(Page& page, Table table, std::size_t rows, std::string_view noun) {
  const std::size_t left_out = table.rows.size() - std::min(table.rows.size(), rows);
  table.rows.resize(table.rows.size() - left_out);
  page.table(table);
  if (left_out > 0) page.line(fmt::format("Not shown: {}.", counted(left_out, noun)));
}

std::string with_rows(const BranchCheck& check, Markup markup, const Http& server, std::size_t rows) {
  Page page(markup);
  page.heading(fmt::format("convwatch: {}", name_of(check.outcome)));
  page.line(headline(check));
  Table targets{{{"target"}, {"verdict"}, {"baseline"}, {"compared", kRight}, {"suites", kRight}, {"note"}}};
  for (const TargetCheck& target : check.targets) targets.rows.push_back(target_row(target));
  add_cut(page, std::move(targets), std::max<std::size_t>(rows, 1) * 16, "more target");
  for (const TargetCheck& target : check.targets) {
    if (target.suites.empty() || rows == 0) continue;
    page.heading(target.target);
    add_cut(page, suite_table(target), rows, "more suite");
    add_cut(page, finding_table(target.findings), rows, "more finding");
    if (const BuiltSuite& first = target.suites.front().built; !first.run.empty())
      page.item("The run of " + first.suite, server.link("/runs/", first.run));
  }
  return page.str();
}

}  // namespace

std::string branch_report(const BranchCheck& check, Markup markup, const Http& server) {
  for (std::size_t rows = kMostRows;; rows /= 2) {
    std::string text = with_rows(check, markup, server, rows);
    if (text.size() <= kMostBytes || rows == 0) return text;
  }
}

}  // namespace convwatch::agent
