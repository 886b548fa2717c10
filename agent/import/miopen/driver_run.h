#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "agent/import/miopen/driver_origin.h"
#include "agent/import/miopen/driver_output.h"
#include "agent/import/miopen/driver_results.h"
#include "protocol/ops/driver_command.h"

namespace convwatch::agent {

// One MIOpenDriver process: its command and what it printed.
class DriverRun {
 public:
  DriverRun(DriverCommand command, std::size_t line);

  // Each gives false for output that must be another process's: of a direction that the command did not ask
  // for, or printed a second time.
  bool add(const driver_output::Report& report);
  bool add(driver_output::Start);
  bool add(driver_output::Heading heading);
  bool add(driver_output::HeadedTime time);

  void add(driver_output::Failure failure, std::string_view message);

  // A line of no known meaning, right after the driver's own. It counts if the verdict then never comes.
  void add_unknown(std::string_view message);

  const DriverCommand& command() const { return command_; }
  std::size_t line() const { return line_; }
  bool has_output() const { return has_output_; }
  bool has_reports() const;
  bool awaits_time() const;
  bool awaits_verdict() const;
  bool is_finished() const { return has_output_ && !awaits_time() && !awaits_verdict(); }

  // A direction that can be neither timed nor faulted gives a warning instead.
  std::vector<DriverMeasurement> measurements(input::Diagnostics& diagnostics) const;

  bool is_echo = false;     // the command is as the driver prints it, and not as someone typed or listed it
  bool is_steered = false;  // a variable of the environment narrowed the library's choice
  std::size_t build = 0;    // which of the log's
  Origin origin;

 private:
  struct Cause {
    Status status = Status::error;
    std::string message;
  };

  bool owes_verdict(const driver_output::Report& pass) const { return command_.verified && !pass.verdict; }
  bool is_recurrent() const;
  bool lacks_earlier_passes(const driver_output::Report& pass) const;
  bool was_cut_off(const driver_output::Report& pass) const;
  std::optional<Measurement> measure(const driver_output::Report& report, DataType type,
                                     input::Diagnostics& diagnostics) const;

  DriverCommand command_;
  std::size_t line_;
  std::vector<driver_output::Report> passes_;  // one for each of the command's problems
  std::optional<Direction> heading_;           // whose time is to come
  std::vector<Direction> timed_after_failure_;
  bool failed_since_time_ = false;
  bool started_ = false;
  bool has_output_ = false;
  bool has_crashed_ = false;
  std::optional<Cause> failure_;
  std::optional<Cause> ending_;  // a failure that stopped the driver
  std::string last_words_;       // what stands in the place of a verdict
};

}  // namespace convwatch::agent
