#include <algorithm>
#include <span>
#include <unordered_map>

#include "agent/import/driver_run.h"
#include "agent/import/formats.h"
#include "agent/import/values.h"
#include "workloads/input/file.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

namespace convwatch::agent {
namespace {

// Runs of one solver are its samples. The first solver that the library picked is the result, and the others
// are its candidates.
Result merge_runs(std::vector<DriverMeasurement> runs, input::Diagnostics& diagnostics) {
  std::ranges::stable_sort(runs, {}, &DriverMeasurement::evidence);
  Result result{runs.front().measurement, to_key(runs.front().problem)};
  for (const DriverMeasurement& run : std::span(runs).subspan(1)) {
    if (run.evidence == Evidence::no_output) break;
    const std::string& id = run.measurement.solver.id;
    // A failed run names no solver. If it was not forced, it is the pick that failed.
    const bool is_pick = id == result.solver.id || (id.empty() && run.evidence == Evidence::library_pick);
    const auto candidate =
        std::ranges::find(result.candidates, id, [](const Measurement& m) { return m.solver.id; });
    if (!is_pick && candidate == result.candidates.end()) {
      result.candidates.push_back(run.measurement);
    } else if (!add_repeat(is_pick ? result : *candidate, run.measurement)) {
      diagnostics.warn(run.line, "left out a time, as its solver has all the samples that a run can hold");
    }
    if (result.candidates.size() > run_limits::kCandidates) break;  // the caller refuses the file
  }
  if (result.status != Status::ok)
    result.reproduce = to_driver_command(runs.front().problem, result.solver.id);
  return result;
}

// "8 x AMD Instinct MI300X"
std::string_view without_quantity(std::string_view model) {
  return input::fits(model, "9") ? input::after(model, " x ").value_or(model) : model;
}

class DriverLogReader {
 public:
  explicit DriverLogReader(input::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void read(const input::Line& line) {
    try {
      if (driver_operation(line.text).empty()) {
        std::visit([&](const auto& meaning) { take(meaning, line); }, driver_output::interpret(line.text));
      } else if (command_source(line.text) == CommandSource::person) {
        begin_run(line);
      } else {
        has_commands_ = true;  // the library logs the calls of a run that has already begun
      }
    } catch (const InputError& error) {
      diagnostics_.warn(line.number, std::string("skipped a line, as ") + error.what(), line.text);
    }
  }

  Imported finish(std::string_view path) {
    end_run();
    if (has_commands_ && !has_output_) {
      throw input::Diagnostics(path).error(
          "holds MIOpenDriver commands but none of their output; `convwatch-agent run` measures such a file");
    }
    for (std::vector<DriverMeasurement>& runs : by_problem_) {
      imported_.results.push_back(merge_runs(std::move(runs), diagnostics_));
    }
    imported_.suite = input::suite_name_of(path, "miopen-driver");
    record(imported_.environment, "library", "miopen");
    return std::move(imported_);
  }

 private:
  void begin_run(const input::Line& line) {
    has_commands_ = true;
    std::optional<DriverCommand> command;
    try {
      command = parse_driver_command(line.text);
    } catch (const InputError& error) {
      end_run();
      is_skipping_ = true;
      diagnostics_.warn(line.number, std::string("skipped a command and its output: ") + error.what());
      return;
    }
    if (!run_ || !run_->is_echoed_by(*command)) end_run();
    for (const std::string& note : command->notes) diagnostics_.warn(line.number, note);
    for (const std::string& flag : command->unknown_flags) {
      diagnostics_.warn(line.number, "ignored the unknown flag " + excerpt(flag));
    }
    run_.emplace(std::move(*command), line.number);
    is_skipping_ = false;
  }

  void end_run() {
    if (!run_) return;
    for (DriverMeasurement& measurement : run_->measurements(diagnostics_)) {
      const auto [place, is_new] = index_.try_emplace(to_key(measurement.problem), by_problem_.size());
      if (is_new) by_problem_.emplace_back();
      by_problem_[place->second].push_back(std::move(measurement));
    }
    run_.reset();
  }

  // Output whose command is missing must not be credited to the command before it.
  void orphan(const input::Line& line) {
    end_run();
    if (!is_skipping_) diagnostics_.warn(line.number, "skipped output whose command is missing", line.text);
  }

  void take(const driver_output::Report& report, const input::Line& line) {
    has_output_ = true;
    if (!run_ || !run_->add(report)) orphan(line);
  }

  void take(driver_output::Start, const input::Line& line) {
    has_output_ = true;
    if (!run_ || !run_->start()) orphan(line);
  }

  void take(driver_output::Failure failure, const input::Line& line) {
    has_output_ = true;
    if (run_) {
      run_->add(failure, line.text);
    } else {
      orphan(line);
    }
  }

  void take(const driver_output::Machine& machine, const input::Line& line) {
    constexpr std::pair<std::string_view, std::string_view> kNames[] = {{"Host Name", "host"},
                                                                        {"Operating System", "os"},
                                                                        {"ROCm", "rocm_version"},
                                                                        {"MIOpen Driver", "library_version"},
                                                                        {"AMDGPU Driver", "driver"}};
    for (const auto& [name, value] : machine.fields) {
      if (name == "Timestamp" && !imported_.build_date) imported_.build_date = as_date(value);
      if (name == "GPU Model") take_device(without_quantity(value), line);
      for (const auto& [theirs, ours] : kNames) {
        if (name == theirs) record(imported_.environment, ours, value);
      }
    }
  }

  void take_device(std::string_view model, const input::Line& line) {
    std::string_view short_model = model;
    for (const std::string_view brand : {"AMD ", "Instinct "}) input::consume(short_model, brand);
    const std::string word = as_target_word(short_model);
    if (word.empty()) return;
    record(imported_.environment, "device", model);
    const std::string target = word + ".miopen.driver";
    if (imported_.target.empty()) imported_.target = target;
    if (imported_.target != target) {
      diagnostics_.warn(line.number, "the log goes on with another GPU model, but a run has one target",
                        model);
    }
  }

  void take(driver_output::Chatter, const input::Line&) {}

  void take(driver_output::Unknown, const input::Line& line) {
    if (line.typed || is_skipping_) return;
    diagnostics_.warn(line.number, "skipped a line that is not known as MIOpenDriver's", line.text);
  }

  input::Diagnostics& diagnostics_;
  Imported imported_;
  std::optional<DriverRun> run_;
  bool is_skipping_ = false;  // the output of a command that has had its warning
  bool has_commands_ = false;
  bool has_output_ = false;
  std::vector<std::vector<DriverMeasurement>> by_problem_;
  std::unordered_map<std::string, std::size_t> index_;
};

}  // namespace

Imported read_driver_log(std::string_view text, std::string_view path, input::Diagnostics& diagnostics) {
  DriverLogReader reader(diagnostics);
  input::LineReader lines(text);
  while (const std::optional<input::Line> line = lines.next()) reader.read(*line);
  return reader.finish(path);
}

}  // namespace convwatch::agent
