#pragma once

#include <vector>

#include "agent/import/import.h"
#include "agent/import/miopen/driver_output.h"
#include "workloads/input/diagnostics.h"

namespace convwatch::agent {

// The builds that a log's "Timestamp: ..." lines describe: one for each ROCm version, MIOpen version and GPU
// model. There is always at least one.
class DriverBuilds {
 public:
  void read(const driver_output::Machine& machine, std::size_t line, input::Diagnostics& diagnostics);

  // The build of the last line that was read.
  std::size_t current() const { return current_; }

  // Each with its environment, target and date.
  std::vector<Imported> take() { return std::move(builds_); }

 private:
  std::vector<Imported> builds_ = std::vector<Imported>(1);
  std::size_t current_ = 0;
};

}  // namespace convwatch::agent
