#include "agent/report/night_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "agent/report/cells.h"
#include "agent/report/moved_times.h"
#include "agent/report/run_report.h"
#include "protocol/fields/shard.h"

namespace convwatch::agent {
namespace {

constexpr auto kRight = Table::Align::right;

// A finding is in the answer to each suite that holds its problem.
Assessment merged(std::span<const JudgedRun> runs) {
  Assessment all;
  std::set<std::tuple<std::optional<std::int64_t>, std::string_view, std::string_view>> seen;
  std::map<std::int64_t, Incident> incidents;
  const auto add = [&](const std::vector<Finding>& findings, std::vector<Finding>& into) {
    std::ranges::copy_if(findings, std::back_inserter(into),
                         [&](const Finding& f) { return seen.emplace(f.id, f.problem, f.kind).second; });
  };
  for (const JudgedRun& judged : runs) {
    if (!judged.assessment) continue;
    add(judged.assessment->findings, all.findings);
    incidents.insert(judged.assessment->incidents.begin(), judged.assessment->incidents.end());
  }
  for (const JudgedRun& judged : runs) {
    if (judged.assessment) add(judged.assessment->still_open, all.still_open);
  }
  // A layer's name is the same in each type, layout and batch.
  for (auto* findings : {&all.findings, &all.still_open}) {
    for (Finding& finding : *findings) {
      if (!finding.problem.starts_with(kStepPrefix) &&
          finding.summary.find(finding.problem) == std::string::npos)
        finding.summary += " (" + finding.problem + ")";
    }
  }
  all.incidents.assign(incidents.begin(), incidents.end());
  return all;
}

std::string reservations(std::span<const JudgedRun> runs) {
  std::map<Reservation, std::size_t> suites;
  for (const JudgedRun& judged : runs) {
    for (const Reservation reservation : reservations_of(judged)) ++suites[reservation];
  }
  std::vector<std::string> parts;
  parts.reserve(suites.size());
  for (const auto& [reservation, count] : suites)
    parts.push_back(fmt::format("{} in {}", name_of(reservation), counted(count, "suite")));
  return parts.empty() ? "" : fmt::format(", with {}", fmt::join(parts, " and "));
}

// What several suites have in common is said once.
void report_caveats(Page& page, std::span<const JudgedRun> runs) {
  std::map<std::string_view, std::vector<std::string_view>> warned;
  std::map<std::pair<std::string, std::string>, Baseline> baselines;  // by branch and build
  for (const JudgedRun& judged : runs) {
    if (!judged.assessment) continue;
    const Caveats& caveats = judged.assessment->caveats;
    for (const std::string& warning : caveats.warnings) warned[warning].push_back(judged.run.suite);
    if (caveats.findings_left_out > 0)
      page.item("All findings of " + judged.run.suite + ":", caveats.findings_url);
    if (!caveats.baseline || judged.run.results.empty()) continue;
    const Baseline& own = *caveats.baseline;
    Baseline& sum =
        baselines.try_emplace({own.branch, own.build}, Baseline{.build = own.build, .branch = own.branch})
            .first->second;
    sum.compared += own.compared;
    sum.results += own.results;
  }
  for (const auto& [warning, suites] : warned) {
    page.item(fmt::format("Warning for {}{}: {}", suites.front(),
                          suites.size() > 1 ? fmt::format(" and {} more", suites.size() - 1) : "", warning));
  }
  for (const auto& [build, baseline] : baselines) page.item(baseline_label(baseline));
}

std::vector<std::string> row_of(const JudgedRun& judged) {
  const auto number = [](std::size_t count) { return count > 0 ? std::to_string(count) : ""; };
  const std::vector<Result>& results = judged.run.results;
  const auto ok = static_cast<std::size_t>(std::ranges::count(results, Status::ok, &Result::status));
  const auto failed = static_cast<std::size_t>(std::ranges::count_if(results, is_fault, &Result::status));
  const StepTime step = judged.step.value_or(StepTime());
  const std::optional<StepAgainstBaseline> against = step_against_baseline(judged);
  return {judged.run.suite + part_label(judged.run),
          step.ms > 0 ? format_ms(step.ms) : "",
          step.change ? change_label(1 + *step.change) : "",
          std::to_string(ok),
          number(failed),
          number(results.size() - ok - failed),
          judged.assessment ? number(judged.assessment->caveats.standing) : "",
          judged.assessment ? std::string(name_of(judged.assessment->verdict())) : "",
          against ? format_ms(against->baseline_ms) : "",
          against ? ratio_label(against->ms / against->baseline_ms) : ""};
}

}  // namespace

Run distinct_results(std::span<const Run> runs) {
  const Run& first = runs.front();
  Run all{.target = first.target,
          .suite = counted(runs.size(), "suite"),
          .branch = first.branch,
          .partial = std::ranges::any_of(runs, &Run::partial),
          .build = first.build,
          .environment = first.environment};
  std::set<std::string_view> seen;
  for (const Run& run : runs) {
    for (const Result& result : run.results) {
      if (seen.insert(result.problem).second) all.results.emplace_back(result).count = 1;
    }
  }
  return all;
}

void report_night(Page& page, std::span<const JudgedRun> runs) {
  if (std::ranges::any_of(runs, [](const JudgedRun& judged) { return judged.assessment.has_value(); })) {
    const Assessment all = merged(runs);
    const Verdict verdict = all.verdict();
    page.heading(
        fmt::format("Verdict: {}{}", name_of(verdict), verdict == Verdict::fail ? "" : reservations(runs)));
    report_caveats(page, runs);
    report_findings(page, all);
  }
  const bool is_shard = std::ranges::any_of(
      runs, [](const JudgedRun& judged) { return judged.assessment && shard_of(judged.run); });
  Table table{{{"suite"},
               {"step", kRight},
               {"change", kRight},
               {"ok", kRight},
               {"failed", kRight},
               {"skipped", kRight},
               {"standing", kRight},
               {"verdict"},
               {is_shard ? "shard's baseline" : "baseline", kRight},
               {is_shard ? "shard's ratio" : "ratio", kRight}}};
  for (const JudgedRun& judged : runs) table.rows.push_back(row_of(judged));
  page.table(table);
  if (is_shard)
    page.line("The step and its change are of all shards that have arrived; the rest is of this shard.");
  report_moved_times(page, runs);
}

}  // namespace convwatch::agent
