#pragma once

#include <string>
#include <vector>

#include "protocol/ops/driver_command.h"
#include "protocol/run.h"
#include "workloads/input/diagnostics.h"

namespace convwatch::agent {

// How well a measurement stands for its problem, best first.
enum class SolverChoice {
  library_pick,
  steered,    // by a variable of the environment
  forced,     // by -S
  no_output,  // a command with nothing after it
};

struct DriverMeasurement {
  std::string problem;
  Measurement measurement;
  SolverChoice choice = SolverChoice::library_pick;
  std::size_t line = 0;  // of its command
};

// The key under which a command's time for `problem` is kept: the problem's own, or for a variant a
// benchmark's.
std::string imported_key(const DriverCommand& command, const std::string& problem);

// Empty unless the command itself decides it.
Solver solver_of(const DriverCommand& command);

// One result for each problem, in the order of their first runs. Runs of one solver are its samples. The
// first solver that the library picked is the result, unless a later pick failed, and the others are its
// candidates.
std::vector<Result> merge_runs(std::vector<DriverMeasurement> runs, input::Diagnostics& diagnostics);

}  // namespace convwatch::agent
