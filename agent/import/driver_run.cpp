#include "agent/import/driver_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "agent/import/values.h"

namespace convwatch::agent {
namespace {

using driver_output::Report;
using driver_output::Verdict;

// The driver widens its limits tenfold for implicit GEMM, to 0.082 in fp16 and 0.656 in bf16, and so passes
// outputs with 7% and 37% error. These are limits that it applies to other solvers. For fp32, where it allows
// up to 0.01, this is ten times the error of a healthy weight gradient over millions of products.
double error_limit(DataType type) {
  if (type == DataType::bf16) return 0.0656;
  return type == DataType::fp16 || type == DataType::tf32 ? 0.0164 : 1e-3;
}

// Empty if the output is right.
std::string fault_in(const Verdict& verdict, DataType type) {
  if (!verdict.passed) {
    if (!verdict.error) return "MIOpenDriver's verification failed";
    return fmt::format("MIOpenDriver's verification failed with an error of {:g}", *verdict.error);
  }
  if (verdict.error <= error_limit(type)) return "";
  return fmt::format("MIOpenDriver passed an error of {:g}, but a correct {} output stays below {}",
                     *verdict.error, name_of(type), error_limit(type));
}

}  // namespace

DriverRun::DriverRun(DriverCommand command, std::size_t line) : command_(std::move(command)), line_(line) {}

bool DriverRun::add(const Report& report) {
  const auto direction_of = [](const std::string& key) { return facts_of(key).direction; };
  if (std::ranges::count(command_.problems, std::optional(report.direction), direction_of) == 0) return false;
  Report& known = reports_.at(static_cast<std::size_t>(report.direction));
  if ((report.solver && known.solver) || (report.ms && known.ms) || (report.verdict && known.verdict))
    return false;
  if (report.solver) known.solver = report.solver;
  if (report.ms) known.ms = report.ms;
  if (report.verdict) known.verdict = report.verdict;
  has_output_ = true;
  return true;
}

bool DriverRun::start() {
  has_output_ = true;
  return !std::exchange(started_, true);
}

// The first message that gives a cause is kept; those after it are its consequences.
void DriverRun::add(driver_output::Failure failure, std::string_view message) {
  has_output_ = true;
  if (failure_ && (failure_ != Status::error || failure.status == Status::error)) return;
  failure_ = failure.status;
  failure_message_ = as_text(message);
}

bool DriverRun::is_echoed_by(const DriverCommand& command) const {
  return !has_output_ && command.problems == command_.problems;
}

std::optional<Measurement> DriverRun::measure(const ConvProblem& problem,
                                              input::Diagnostics& diagnostics) const {
  const Report& report = reports_.at(static_cast<std::size_t>(problem.direction));
  Measurement measurement{.solver = report.solver.value_or(Solver{})};
  const bool did_not_run = report.verdict ? !report.verdict->ran : !report.ms && failure_;
  if (did_not_run) {
    measurement.status = failure_.value_or(Status::error);
    measurement.detail = failure_ ? failure_message_ : "MIOpenDriver could not run the convolution";
    return measurement;
  }
  if (report.ms && is_usable_time(*report.ms)) measurement.time_ms = {*report.ms};
  if (report.verdict) {
    if (report.verdict->error) measurement.error = {Metric::miopen_rms, *report.verdict->error};
    measurement.detail = fault_in(*report.verdict, problem.dtype);
    if (!measurement.detail.empty()) measurement.status = Status::wrong;
  }
  if (measurement.status == Status::wrong || !measurement.time_ms.empty()) return measurement;

  if (report.solver || report.ms || report.verdict || !command_.timed) {
    diagnostics.warn(line_, report.ms ? "skipped a direction whose time is not above 0, or is out of range"
                            : command_.timed ? "skipped a direction whose time is missing"
                                             : "skipped a command that was not timed; add -t 1");
    return std::nullopt;
  }
  measurement.status = Status::error;
  measurement.detail = "the log holds no outcome: MIOpenDriver was stopped, or the log is cut short";
  diagnostics.warn(line_, "a direction of this command has no outcome");
  return measurement;
}

std::vector<DriverMeasurement> DriverRun::measurements(input::Diagnostics& diagnostics) const {
  const Evidence evidence = !has_output_             ? Evidence::no_output
                            : command_.forces_solver ? Evidence::forced_solver
                                                     : Evidence::library_pick;
  std::vector<DriverMeasurement> all;
  for (const std::string& key : command_.problems) {
    const ConvProblem problem = parse_conv_key(key);
    if (std::optional<Measurement> measurement = measure(problem, diagnostics)) {
      all.push_back({problem, std::move(*measurement), evidence, line_});
    }
  }
  return all;
}

}  // namespace convwatch::agent
