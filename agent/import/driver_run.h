#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "agent/import/driver_output.h"
#include "protocol/ops/conv/driver_command.h"
#include "workloads/input/diagnostics.h"

namespace convwatch::agent {

// How well a measurement stands for its problem, best first.
enum class Evidence {
  library_pick,
  forced_solver,
  no_output,  // a command with nothing after it, which may only have been listed
};

struct DriverMeasurement {
  ConvProblem problem;
  Measurement measurement;
  Evidence evidence = Evidence::library_pick;
  std::size_t line = 0;  // of its command
};

// One MIOpenDriver process: its command and what it printed.
class DriverRun {
 public:
  DriverRun(DriverCommand command, std::size_t line);

  // Each gives false for output that must be another process's: of a direction that the command did not ask
  // for, or printed a second time.
  bool add(const driver_output::Report& report);
  bool start();

  void add(driver_output::Failure failure, std::string_view message);

  // Whether `command` is the driver's echo of this one, as typed.
  bool is_echoed_by(const DriverCommand& command) const;
  bool has_output() const { return has_output_; }

  // A direction that can be neither timed nor faulted gives a warning instead.
  std::vector<DriverMeasurement> measurements(input::Diagnostics& diagnostics) const;

 private:
  std::optional<Measurement> measure(const ConvProblem& problem, input::Diagnostics& diagnostics) const;

  DriverCommand command_;
  std::size_t line_;
  bool started_ = false;
  bool has_output_ = false;
  std::array<driver_output::Report, 3> reports_;  // by direction
  std::optional<Status> failure_;
  std::string failure_message_;
};

}  // namespace convwatch::agent
