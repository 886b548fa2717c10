#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/import/miopen/driver_run.h"
#include "agent/import/miopen/solver_settings.h"

namespace convwatch::agent {

// The lines of one rank or job, or of a whole log that labels none: commands, each followed by its output.
// Output is never credited to a command that it may not belong to.
class DriverStream {
 public:
  explicit DriverStream(input::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void begin(DriverRun run);

  // The output that follows is of a command that could not be read, and has had its warning.
  void skip_output();
  bool is_skipping() const { return state_ == State::skipping; }

  // What follows is another program's: in any case, or if the run has printed all that it should.
  void end() { state_ = State::none; }
  void end_if_finished();

  void add(const driver_output::Report& report, const input::Line& line);
  void add(driver_output::Start start, const input::Line& line);
  void add(driver_output::Heading heading, const input::Line& line);
  void add(driver_output::HeadedTime time, const input::Line& line);
  void add(driver_output::Failure failure, const input::Line& line);

  // The run that output would go to, and the run that a message about `command` speaks of. May be null.
  DriverRun* current();
  DriverRun* find(const DriverCommand& command);

  // Without those whose output is mixed with others'.
  std::vector<DriverRun> take_runs();

  SolverSettings settings;
  ShellOrigin shell;

 private:
  enum class State { none, running, skipping };

  template <class Output>
  void credit(const Output& output, bool is_verdict, const input::Line& line);
  std::optional<std::size_t> first_unfinished(bool for_verdict) const;

  input::Diagnostics& diagnostics_;
  State state_ = State::none;
  std::vector<DriverRun> runs_;

  // Runs that had not finished when the next began. Each died in silence, was only listed, or ran beside it.
  std::map<std::vector<std::string>, std::size_t> without_time_;
  std::optional<std::size_t> without_verdict_;
  std::size_t mixed_begin_ = 0;
  std::size_t mixed_end_ = 0;
};

}  // namespace convwatch::agent
