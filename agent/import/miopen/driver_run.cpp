#include "agent/import/miopen/driver_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "agent/import/values.h"
#include "protocol/ops/facts.h"

namespace convwatch::agent {
namespace {

using driver_output::Failure;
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
    const std::string failed = fmt::format("MIOpenDriver's verification {}failed",
                                           verdict.state.empty() ? "" : fmt::format("of {} ", verdict.state));
    return verdict.error ? fmt::format("{} with an error of {:g}", failed, *verdict.error) : failed;
  }
  if (verdict.error <= error_limit(type)) return "";
  return fmt::format("MIOpenDriver passed an error of {:g}, but a correct {} output stays below {}",
                     *verdict.error, name_of(type), error_limit(type));
}

}  // namespace

DriverRun::DriverRun(DriverCommand command, std::size_t line) : command_(std::move(command)), line_(line) {
  for (const std::string& key : command_.problems) passes_.push_back({facts_of(key).direction.value()});
}

bool DriverRun::add(const Report& report) {
  const auto known = std::ranges::find(passes_, report.direction, &Report::direction);
  if (known == passes_.end()) return false;
  if (report.verdict && !report.verdict->state.empty()) {
    if (!report.verdict->passed && (!known->verdict || known->verdict->passed))
      known->verdict = report.verdict;
    return has_output_ = true;
  }
  if ((report.solver && known->solver) || (report.ms && known->ms) || (report.verdict && known->verdict))
    return false;
  if (report.solver) known->solver = report.solver;
  if (report.ms) known->ms = report.ms;
  // The driver times a recurrent layer's call even if the call fails.
  if (report.ms && std::exchange(failed_since_time_, false) && is_recurrent())
    timed_after_failure_.push_back(report.direction);
  if (report.verdict) known->verdict = report.verdict;
  has_output_ = true;
  last_words_.clear();
  return true;
}

// People trim a log to its times, so only one that still has its seed shows that the verdict never came.
void DriverRun::add_unknown(std::string_view message) {
  if (started_ && awaits_verdict() && last_words_.empty()) last_words_ = as_text(message);
}

bool DriverRun::add(driver_output::Start) {
  has_output_ = true;
  return !std::exchange(started_, true);
}

bool DriverRun::add(driver_output::Heading heading) {
  const auto pass = std::ranges::find(passes_, heading.direction, &Report::direction);
  if (pass == passes_.end() || pass->ms || heading_ == heading.direction) return false;
  heading_ = heading.direction;
  return has_output_ = true;
}

// A log that is trimmed to its times has lost its headings, which a command of one direction does not need.
bool DriverRun::add(driver_output::HeadedTime time) {
  if (!is_recurrent() || (!heading_ && passes_.size() > 1)) return false;
  const Direction direction = std::exchange(heading_, std::nullopt).value_or(passes_.front().direction);
  return add(Report{.direction = direction, .ms = time.ms});
}

// The first message that gives a cause is kept; those after it are its consequences.
void DriverRun::add(Failure failure, std::string_view message) {
  const auto keep = [&](std::optional<Cause>& cause) {
    if (!cause || (cause->status == Status::error && failure.status != Status::error))
      cause = {failure.status, as_text(message)};
  };
  has_output_ = true;
  failed_since_time_ = true;
  keep(failure_);
  // An error between a time and its verdict matters only if the verdict then never comes.
  if (failure.effect != Failure::Effect::none || (failure.status == Status::error && awaits_verdict()))
    keep(ending_);
  has_crashed_ = has_crashed_ || failure.effect == Failure::Effect::crash;
}

bool DriverRun::has_reports() const {
  return std::ranges::any_of(passes_,
                             [](const Report& pass) { return pass.solver || pass.ms || pass.verdict; });
}

bool DriverRun::awaits_time() const {
  if (!command_.timed) return !has_output_;
  return !failure_ &&
         std::ranges::any_of(passes_, [](const Report& pass) { return !pass.ms && !pass.verdict; });
}

bool DriverRun::awaits_verdict() const {
  return !ending_ &&
         std::ranges::any_of(passes_, [&](const Report& pass) { return pass.ms && owes_verdict(pass); });
}

bool DriverRun::is_recurrent() const {
  return operation_of(command_.problems.front()) == "rnn";
}

bool DriverRun::lacks_earlier_passes(const Report& pass) const {
  return is_recurrent() && &pass - passes_.data() < static_cast<int>(pass.direction);
}

// The driver runs and verifies forward, then runs both backward passes, and then verifies them. An ending is
// the fault of the step that was due, and a crash with none due is the last pass's.
bool DriverRun::was_cut_off(const Report& pass) const {
  if (!ending_) return false;
  const auto has_run = [](const Report& one) { return one.ms || one.verdict; };
  const bool all_ran = std::ranges::all_of(passes_, has_run);
  const auto is_being_verified = [&](const Report& one) {
    if (!has_run(one) || !owes_verdict(one)) return false;
    return one.direction == Direction::fwd ? std::ranges::count_if(passes_, has_run) == 1 : all_ran;
  };
  if (is_being_verified(pass)) return true;
  return has_crashed_ && all_ran && &pass == &passes_.back() &&
         std::ranges::none_of(passes_, is_being_verified);
}

std::optional<Measurement> DriverRun::measure(const Report& report, DataType type,
                                              input::Diagnostics& diagnostics) const {
  Measurement measurement{.solver = report.solver.value_or(solver_of(command_))};
  const auto failed = [&](const std::optional<Cause>& cause) {
    measurement.status = cause ? cause->status : Status::error;
    measurement.detail = cause ? cause->message : "MIOpenDriver could not run the layer";
    return measurement;
  };
  if (report.verdict && !report.verdict->ran) return failed(failure_);
  const bool has_time = report.ms && std::ranges::count(timed_after_failure_, report.direction) == 0;
  if (!report.verdict && !has_time && failure_) return failed(has_crashed_ ? ending_ : failure_);
  const std::string fault = report.verdict ? fault_in(*report.verdict, type) : "";
  if (fault.empty() && was_cut_off(report)) return failed(ending_);

  if (report.ms && is_usable_time(*report.ms)) measurement.time_ms = {*report.ms};
  if (report.verdict && report.verdict->error)
    measurement.error = {Metric::miopen_rms, *report.verdict->error};
  if (!fault.empty()) return failed(Cause{Status::wrong, fault});
  if (!measurement.time_ms.empty() && owes_verdict(report)) {
    if (!ending_ && !last_words_.empty()) {
      measurement.time_ms.clear();
      return failed(
          Cause{Status::error,
                as_text("MIOpenDriver printed a time, but in place of its verdict came: " + last_words_)});
    }
    diagnostics.warn(line_, ending_ ? "a direction was timed but not verified, as a later one failed"
                                    : "a direction was timed but not verified: the command has no -V 0, so "
                                      "MIOpenDriver was stopped, or the log is cut short");
  }
  if (!measurement.time_ms.empty()) return measurement;

  if (report.solver || report.ms || report.verdict || !command_.timed) {
    diagnostics.warn(line_, report.ms ? "skipped a direction whose time is not above 0, or is out of range"
                            : command_.timed ? "skipped a direction whose time is missing"
                                             : "skipped a command that was not timed; add -t 1");
    return std::nullopt;
  }
  diagnostics.warn(line_, "a direction of this command has no outcome");
  return failed(
      Cause{Status::error, "the log holds no outcome: MIOpenDriver was stopped, or the log is cut short"});
}

std::vector<DriverMeasurement> DriverRun::measurements(input::Diagnostics& diagnostics) const {
  const SolverChoice choice = !has_output_             ? SolverChoice::no_output
                              : command_.forces_solver ? SolverChoice::forced
                              : is_steered             ? SolverChoice::steered
                                                       : SolverChoice::library_pick;
  std::vector<DriverMeasurement> all;
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    const std::string& key = command_.problems[i];
    if (const auto& verdict = passes_[i].verdict;
        verdict && verdict->passed && lacks_earlier_passes(passes_[i])) {
      diagnostics.warn(
          line_, "a backward pass was verified on zeros, as the passes before it did not run; use -F 0");
    }
    if (std::optional<Measurement> measurement =
            measure(passes_[i], facts_of(key).dtype.value(), diagnostics)) {
      all.push_back({imported_key(command_, key), std::move(*measurement), choice, line_});
    }
  }
  return all;
}

}  // namespace convwatch::agent
