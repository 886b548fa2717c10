#include "agent/import/miopen/driver_results.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "agent/import/values.h"
#include "protocol/miopen_names/solver_names.h"

namespace convwatch::agent {
namespace {

// Over the runs that were made as the result's was, whichever solver the library then picked.
void warn_of_spread(const std::vector<DriverMeasurement>& runs, const Result& result,
                    input::Diagnostics& diagnostics) {
  std::vector<double> times;
  for (const DriverMeasurement& run : runs) {
    const bool is_alike =
        run.choice == SolverChoice::library_pick || run.measurement.solver.id == result.solver.id;
    if (is_alike) times.insert(times.end(), run.measurement.time_ms.begin(), run.measurement.time_ms.end());
  }
  if (const std::string spread = wide_spread(times); !spread.empty()) {
    diagnostics.warn(runs.front().line,
                     "the repeats of a command differ severalfold; if they are of different builds or "
                     "settings, import them apart",
                     spread);
  }
}

Result merge_repeats(std::vector<DriverMeasurement> runs, input::Diagnostics& diagnostics) {
  // A pick that failed must not hide as the candidate of one that did not.
  std::ranges::stable_sort(runs, {}, [](const DriverMeasurement& run) {
    const bool is_failed_pick = run.choice == SolverChoice::library_pick &&
                                run.measurement.status != Status::ok && !run.measurement.solver.id.empty();
    return std::pair(run.choice, !is_failed_pick);
  });
  const DriverMeasurement& first = runs.front();
  Result result{first.measurement, first.problem};
  for (const DriverMeasurement& run : std::span(runs).subspan(1)) {
    if (run.choice == SolverChoice::no_output) break;
    const Solver& solver = run.measurement.solver;
    // A run that fails early names no solver. Unless one was forced, it is the pick that failed.
    const bool is_as_first = run.choice == first.choice && run.choice != SolverChoice::forced;
    const bool is_pick = solver.id == result.solver.id || (solver.id.empty() && is_as_first);
    const auto candidate =
        std::ranges::find(result.candidates, solver.id, [](const Measurement& m) { return m.solver.id; });
    if (!is_pick && candidate == result.candidates.end()) {
      result.candidates.push_back(run.measurement);
    } else if (!add_repeat(is_pick ? result : *candidate, run.measurement)) {
      diagnostics.warn(run.line, "left out a time, as its solver has all the samples that a run can hold");
    }
    if (!is_pick && run.choice == SolverChoice::library_pick) {
      diagnostics.warn(run.line, "a repeat of a command picked another solver, which is kept as a candidate",
                       solver.name);
    }
    if (result.candidates.size() > run_limits::kCandidates) break;  // the caller refuses the file
  }
  warn_of_spread(runs, result, diagnostics);
  if (first.choice == SolverChoice::steered) {
    diagnostics.warn(
        first.line, "the result may not be MIOpen's own pick, as every run had a MIOPEN_DEBUG_ variable set");
  }
  if (result.status != Status::ok)
    result.reproduce = as_text(driver_command_of(result.problem, result.solver.id));
  return result;
}

}  // namespace

std::string imported_key(const DriverCommand& command, const std::string& problem) {
  return command.variant.empty() ? problem : "bench:miopen-driver/" + problem + "/" + command.variant;
}

Solver solver_of(const DriverCommand& command) {
  return command.solver_id.empty() ? Solver{} : miopen::rnn_algorithm(command.solver_id);
}

std::vector<Result> merge_runs(std::vector<DriverMeasurement> runs, input::Diagnostics& diagnostics) {
  std::vector<std::vector<DriverMeasurement>> by_problem;
  std::unordered_map<std::string, std::size_t> index;
  for (DriverMeasurement& run : runs) {
    const auto [place, is_new] = index.try_emplace(run.problem, by_problem.size());
    if (is_new) by_problem.emplace_back();
    by_problem[place->second].push_back(std::move(run));
  }
  std::vector<Result> results;
  results.reserve(by_problem.size());
  for (std::vector<DriverMeasurement>& repeats : by_problem)
    results.push_back(merge_repeats(std::move(repeats), diagnostics));
  return results;
}

}  // namespace convwatch::agent
