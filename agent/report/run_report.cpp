#include "agent/report/run_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "agent/report/cells.h"
#include "agent/report/moved_times.h"
#include "protocol/coarse.h"
#include "protocol/fields/shard.h"
#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"
#include "protocol/statistics.h"

namespace convwatch::agent {
namespace {

constexpr auto kRight = Table::Align::right;
constexpr std::size_t kMaxItems = 20;

// A list that says how much it left out.
class ShortList {
 public:
  explicit ShortList(Page& page) : page_(page) {}

  // False once the list is full.
  bool add(const std::string& text, std::string_view url = {}) {
    if (++count_ <= kMaxItems) page_.item(text, url);
    return count_ <= kMaxItems;
  }
  void finish() {
    if (count_ > kMaxItems) page_.item(fmt::format("and {} more", count_ - kMaxItems));
  }

 private:
  Page& page_;
  std::size_t count_ = 0;
};

// Other libraries' solver ids are numbers too, but mean nothing to MIOpenDriver.
bool is_miopen(const Run& run) {
  const auto library = run.environment.find("library");
  return library != run.environment.end() && (library->second == "MIOpen" || library->second == "miopen");
}

std::string driver_command(const Run& run, const Result& result) {
  return driver_command_of(result.problem, is_miopen(run) ? result.solver.id : "");
}

std::vector<std::string> row_of(const Result& result, std::optional<double> baseline_ms) {
  const ResultSummary summary = summarize(result);
  const auto flops = facts_of(result.problem).flops;
  const bool ok = result.status == Status::ok;
  std::string best;
  if (!result.candidates.empty()) {
    const PickCost cost = pick_cost(result, result.candidates);
    if (cost.ratio)
      best = *cost.ratio > 1 ? fmt::format("{:.2f}x of {}", *cost.ratio, solver_label(cost.best)) : "best";
  }
  const bool sampled = result.check && result.check->method == CheckMethod::sampled;
  return {problem_label(result.problem, result.layer),
          std::to_string(result.count),
          summary.time_ms ? format_ms(*summary.time_ms) : "",
          baseline_ms ? format_ms(*baseline_ms) : "",
          baseline_ms && summary.time_ms ? ratio_label(*summary.time_ms / *baseline_ms) : "",
          flops && ok ? fmt::format("{:.2f}", *flops / *summary.time_ms / 1e9) : "",
          solver_label(result.solver),
          error_label(result.error),
          fmt::format("{}{}", name_of(result.status), sampled ? " (sampled)" : ""),
          best};
}

void report_candidates(Page& page, const Run& run, std::string_view heading, bool (*is_listed)(Status)) {
  const auto has_one = [&](const Result& result) {
    return std::ranges::any_of(result.candidates, is_listed, &Measurement::status);
  };
  if (std::ranges::none_of(run.results, has_one)) return;
  page.heading(heading);
  ShortList list(page);
  for (const Result& result : run.results) {
    for (const Measurement& candidate : result.candidates) {
      if (!is_listed(candidate.status)) continue;
      list.add(fmt::format("{}, solver {}: {}", problem_label(result.problem, result.layer),
                           solver_label(candidate.solver),
                           candidate.detail.empty() ? name_of(candidate.status) : candidate.detail));
    }
  }
  list.finish();
}

void report_picks(Page& page, const Run& run) {
  const PickSummary picks = summarize_picks(run.results);
  if (picks.geomean_ratio) {
    page.line(fmt::format("Picked time over best correct time: {:.3f} (geometric mean of {})",
                          *picks.geomean_ratio, counted(picks.rated, "problem")));
  }
  report_candidates(page, run, "Wrong solvers waiting to be picked",
                    [](Status is) { return is == Status::wrong; });
  report_candidates(page, run, "Other solvers that failed",
                    [](Status is) { return is_fault(is) && is != Status::wrong; });
}

void report_faults(Page& page, const Run& run) {
  if (std::ranges::none_of(run.results, is_fault, &Result::status)) return;
  page.heading("Wrong or failed");
  ShortList list(page);
  for (const Result& result : run.results) {
    if (!is_fault(result.status)) continue;
    const std::string solver = result.solver.id.empty() ? "" : " with solver " + solver_label(result.solver);
    if (!list.add(fmt::format("{}: {}{}{}{}", problem_label(result.problem, result.layer),
                              name_of(result.status), solver, result.detail.empty() ? "" : ": ",
                              result.detail))) {
      continue;
    }
    const std::string driver = is_miopen(run) ? driver_command(run, result) : "";
    if (!result.reproduce.empty()) page.command(result.reproduce);
    if (!driver.empty() && !result.reproduce.starts_with("MIOpenDriver")) page.command(driver);
  }
  list.finish();
}

// One line for each cause, since a missing type skips a whole suite alike.
void report_skips(Page& page, const Run& run) {
  std::map<std::string, std::vector<const Result*>> by_cause;
  for (const Result& result : run.results) {
    if (result.status == Status::ok || is_fault(result.status)) continue;
    by_cause[fmt::format("{}{}{}", name_of(result.status), result.detail.empty() ? "" : ": ", result.detail)]
        .push_back(&result);
  }
  if (by_cause.empty()) return;
  page.heading("Skipped");
  ShortList list(page);
  for (const auto& [cause, results] : by_cause) {
    const std::string others = results.size() > 1 ? fmt::format(" and {} more", results.size() - 1) : "";
    list.add(fmt::format("{}{}: {}", problem_label(results[0]->problem, results[0]->layer), others, cause));
  }
  list.finish();
}

void report_coarse(Page& page, const Run& run) {
  const auto error = [](const Result& result) {
    return is_coarse(result) && result.error ? result.error->value : 0;
  };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(run.results, is_coarse));
  if (count == 0) return;
  const Result& worst = *std::ranges::max_element(run.results, {}, error);
  page.line(fmt::format(
      "The pick is far less accurate than its type allows in {}. In {}, solver {} errs by {}: {}.",
      counted(count, "result"), problem_label(worst.problem, worst.layer), solver_label(worst.solver),
      error_label(worst.error), worst.detail));
}

std::string totals(const Run& run) {
  std::map<Status, std::size_t> statuses;
  double sum_ms = 0;
  for (const Result& result : run.results) {
    ++statuses[result.status];
    if (result.status == Status::ok) sum_ms += median(result.time_ms);
  }
  std::string text = counted(run.results.size(), "result");
  const char* separator = ": ";
  for (const auto& [status, count] : statuses) {
    text += fmt::format("{}{} {}", std::exchange(separator, ", "), count, name_of(status));
  }
  if (sum_ms > 0) text += ". Sum of medians " + format_ms(sum_ms);
  if (const double step = step_ms(run); step > sum_ms)
    text += fmt::format("; with repeat counts {} a step", format_ms(step));
  return text + ".";
}

std::string_view standing(const Finding& finding) {
  return !finding.regression ? "note"
         : !finding.open     ? "closed"
         : finding.confirmed ? "confirmed"
                             : "suspected";
}

// What a reader of the heading alone must not miss.
std::string reservations(const JudgedRun& judged, std::size_t standing) {
  std::vector<std::string> parts;
  for (const Reservation reservation : reservations_of(judged)) {
    parts.push_back(reservation == Reservation::standing ? counted(standing, "regression") + " still open"
                                                         : std::string(name_of(reservation)));
  }
  return parts.empty() ? "" : fmt::format(", with {}", fmt::join(parts, " and "));
}

void report_caveats(Page& page, const Caveats& caveats) {
  for (const std::string& warning : caveats.warnings) page.item("Warning: " + warning);
  if (caveats.standing > 0) {
    page.item(fmt::format("Standing: {} with a confirmed regression that is open or acknowledged.",
                          counted(caveats.standing, "problem")));
  }
  if (caveats.baseline) page.item(baseline_label(*caveats.baseline));
  if (caveats.findings_left_out > 0) {
    page.item(fmt::format("All findings, with the {} left out here:", caveats.findings_left_out),
              caveats.findings_url);
  }
}

// `judged` is the run with its assessment, or null.
void report_table(Page& page, const Run& run, const JudgedRun* judged, std::size_t max_rows) {
  Table table{{{"layer"},
               {"count", kRight},
               {"time", kRight},
               {"baseline", kRight},
               {"ratio", kRight},
               {"TFLOP/s", kRight},
               {"solver"},
               {"error", kRight},
               {"status"},
               {"pick"}}};
  for (std::size_t i = 0; i < std::min(max_rows, run.results.size()); ++i)
    table.rows.push_back(row_of(run.results[i], judged != nullptr ? baseline_of(*judged, i) : std::nullopt));
  page.table(table);
  if (max_rows > 0 && run.results.size() > max_rows) {
    page.line(fmt::format("The table leaves out {}.", counted(run.results.size() - max_rows, "more result")));
  }
  report_picks(page, run);
}

}  // namespace

void report_results(Page& page, const Run& run, std::size_t max_rows) {
  report_table(page, run, nullptr, max_rows);
}

void report_results(Page& page, const JudgedRun& judged, std::size_t max_rows) {
  report_table(page, judged.run, &judged, max_rows);
}

std::string part_label(const Run& run) {
  if (const std::optional<Shard> shard = shard_of(run)) return " (shard " + shard->name() + ")";
  return run.partial ? " (partial)" : "";
}

void report_summary(Page& page, const Run& run) {
  report_skips(page, run);
  report_faults(page, run);
  page.heading(fmt::format("{} on {}, build {}{}", run.suite, run.target, run.build.label, part_label(run)));
  page.line(totals(run));
  if (measured_nothing(run))
    page.line("WARNING: nothing was measured, so no time and no output was checked.");
  report_coarse(page, run);
  const auto disturbed = [](const Result& result) { return !result.conditions.empty(); };
  if (const auto first = std::ranges::find_if(run.results, disturbed); first != run.results.end()) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(run.results, disturbed));
    std::string conditions;
    for (const auto& [name, value] : first->conditions) {
      conditions += fmt::format("{}{}: {}", conditions.empty() ? "" : "; ", name, value);
    }
    page.line(fmt::format("Timing may be disturbed in {}; the first has {}.", counted(count, "result"),
                          conditions));
  }
}

void report_findings(Page& page, const Assessment& assessment) {
  for (const auto& [id, incident] : assessment.incidents) {
    page.item(fmt::format("Incident {} ({}): {}", id, incident.state, incident.summary), incident.url);
  }
  // A suspicion that came to nothing is no news, and neither is a speedup that may be noise.
  std::vector<Finding> findings = assessment.findings;
  std::erase_if(findings, [](const Finding& f) { return !f.confirmed && !f.is_suspect(); });
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& f) {
    return std::tuple(f.is_alarm(), f.is_suspect(), f.regression, f.kind != "missing");
  });
  ShortList list(page);
  for (const Finding& finding : findings) {
    list.add(fmt::format("{} {}: {}", standing(finding), finding.kind, finding.summary));
  }
  for (const Finding& finding : assessment.still_open) {
    list.add(fmt::format("still open {}: {}", finding.kind, finding.summary));
  }
  list.finish();
  const auto is_cleared = [](const Finding& f) { return f.regression && !f.confirmed && !f.open; };
  if (const auto cleared = std::ranges::count_if(assessment.findings, is_cleared); cleared > 0) {
    page.item(counted(static_cast<std::size_t>(cleared), "suspicion") + " cleared.");
  }
}

void report_assessment(Page& page, const JudgedRun& judged) {
  if (!judged.assessment) return;
  const Assessment& assessment = *judged.assessment;
  const Verdict verdict = assessment.verdict();
  page.heading(fmt::format(
      "Verdict: {}{}", name_of(verdict),
      verdict == Verdict::fail
          ? ""
          : reservations(judged, std::max(assessment.caveats.standing, assessment.still_open.size()))));
  report_caveats(page, assessment.caveats);
  report_step_against_baseline(page, judged);
  report_findings(page, assessment);
  if (!assessment.url.empty()) page.item("The run:", assessment.url);
}

std::string driver_commands(const Run& run) {
  std::string out;
  for (const Result& result : run.results) {
    const std::string command = driver_command(run, result);
    if (command.empty()) continue;
    out += command + (result.layer.empty() ? "" : "  # " + one_line(result.layer)) + "\n";
  }
  return out;
}

}  // namespace convwatch::agent
