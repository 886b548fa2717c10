#include "agent/import/miopen/driver_stream.h"

#include <algorithm>

namespace convwatch::agent {
namespace {

constexpr std::size_t kMostRanks = 256;  // that print the same command with no label

}  // namespace

void DriverStream::begin(DriverRun run) {
  if (const DriverRun* last = current()) {
    // The driver's echo shows what the variables of a typed command held.
    if (!last->has_output() && !last->command().variables.empty()) {
      runs_.pop_back();
    } else if (last->awaits_time()) {
      without_time_.try_emplace(last->command().problems, runs_.size() - 1);
    } else if (!last->awaits_verdict()) {
      without_verdict_.reset();
    } else if (!without_verdict_) {
      without_verdict_ = runs_.size() - 1;
    }
  }
  const auto listed = without_time_.find(run.command().problems);
  if (listed != without_time_.end() && !runs_[listed->second].has_output()) without_time_.erase(listed);
  runs_.push_back(std::move(run));
  state_ = State::running;
}

void DriverStream::skip_output() {
  state_ = State::skipping;
}

void DriverStream::end_if_finished() {
  const DriverRun* run = current();
  if (run != nullptr && run->is_finished()) state_ = State::none;
}

DriverRun* DriverStream::current() {
  return state_ == State::running ? &runs_.back() : nullptr;
}

DriverRun* DriverStream::find(const DriverCommand& command) {
  const auto is_it = [&](const DriverRun& run) {
    return run.command().problems == command.problems && run.command().forces_solver == command.forces_solver;
  };
  if (current() != nullptr && is_it(*current())) return current();
  const auto earlier = without_time_.find(command.problems);
  return earlier != without_time_.end() && is_it(runs_[earlier->second]) ? &runs_[earlier->second] : nullptr;
}

std::optional<std::size_t> DriverStream::first_unfinished(bool for_verdict) const {
  if (mixed_end_ > 0) return mixed_begin_;
  std::optional<std::size_t> first = for_verdict ? without_verdict_ : std::nullopt;
  for (const auto& [problems, index] : without_time_) {
    if (runs_[index].awaits_time()) first = std::min(first.value_or(index), index);
  }
  return first;
}

template <class Output>
void DriverStream::credit(const Output& output, bool is_verdict, const input::Line& line) {
  settings.note_output();
  if (state_ == State::running) {
    if (runs_.back().add(output)) return;
    // Ranks that run one command are repeats of it, whichever printed the line.
    for (std::size_t i = runs_.size() - 1; i > 0 && runs_.size() - i < kMostRanks; --i) {
      DriverRun& twin = runs_[i - 1];
      if (!twin.is_echo || twin.command() != runs_.back().command()) break;
      if (twin.add(output)) return;
    }
    // An earlier command lacks output and this one has too much, so each may hold another's.
    if (const std::optional<std::size_t> first = first_unfinished(is_verdict)) {
      mixed_begin_ = *first;
      mixed_end_ = runs_.size();
      state_ = State::skipping;
    }
  }
  if (state_ == State::skipping) return;
  state_ = State::none;
  diagnostics_.warn(line.number, "skipped output whose command is missing", line.text);
}

void DriverStream::add(const driver_output::Report& report, const input::Line& line) {
  credit(report, report.verdict.has_value(), line);
}

void DriverStream::add(driver_output::Start start, const input::Line& line) {
  credit(start, false, line);
}

void DriverStream::add(driver_output::Heading heading, const input::Line& line) {
  credit(heading, false, line);
}

void DriverStream::add(driver_output::HeadedTime time, const input::Line& line) {
  credit(time, false, line);
}

void DriverStream::add(driver_output::Failure failure, const input::Line& line) {
  settings.note_output();
  if (state_ == State::running) runs_.back().add(failure, line.text);
  if (state_ == State::none)
    diagnostics_.warn(line.number, "skipped output whose command is missing", line.text);
}

std::vector<DriverRun> DriverStream::take_runs() {
  std::vector<DriverRun> runs;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    if (i < mixed_begin_ || i >= mixed_end_) {
      runs.push_back(std::move(runs_[i]));
      continue;
    }
    diagnostics_.warn(runs_[i].line(),
                      "skipped a command whose output is interleaved with others'; give each process its own "
                      "file, or label its lines, as srun -l and mpirun --tag-output do");
  }
  return runs;
}

}  // namespace convwatch::agent
