#include "agent/report/cells.h"

#include <fmt/format.h>

#include <cmath>

#include "protocol/ops/facts.h"

namespace convwatch::agent {

std::string problem_label(const std::string& problem, const std::string& layer) {
  if (layer.empty()) return problem;
  const auto direction = facts_of(problem).direction;
  return direction ? fmt::format("{} {}", layer, name_of(*direction)) : layer;
}

std::string solver_label(const Solver& solver) {
  if (solver.name.empty() || solver.name == solver.id) return solver.id;
  return solver.id.empty() ? solver.name : solver.id + " " + solver.name;
}

std::string error_label(const std::optional<NumericalError>& error) {
  if (!error) return "";
  return std::isfinite(error->value) ? fmt::format("{:.1e}", error->value) : "not finite";
}

std::string outcome_label(const ResultSummary& result) {
  return result.status == Status::ok && result.time_ms ? format_ms(*result.time_ms)
                                                       : std::string(name_of(result.status));
}

std::string change_label(double ratio) {
  if (ratio >= 2) return fmt::format("{:.1f}x", ratio);
  const double percent = 100 * (ratio - 1);
  return fmt::format("{:+.1f}%", std::abs(percent) < 0.05 ? 0.0 : percent);  // never "-0.0%"
}

std::string ratio_label(double ratio) {
  return fmt::format("{:.2f}x", ratio);
}

std::string baseline_label(const Baseline& baseline) {
  return fmt::format("Baseline: {}{}; {} of {} compared.",
                     baseline.build.empty() ? "none" : "build " + baseline.build,
                     baseline.branch == kMainBranch ? "" : " of " + baseline.branch, baseline.compared,
                     counted(baseline.results, "result"));
}

}  // namespace convwatch::agent
