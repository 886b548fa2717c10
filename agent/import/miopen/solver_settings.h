#pragma once

#include <set>
#include <string>

#include "workloads/input/lines.h"

namespace convwatch::agent {

// Follows the MIOPEN_DEBUG_* variables through a shell's transcript. They force a solver or withdraw some, so
// that what then runs is not the library's own pick.
class SolverSettings {
 public:
  // For each line that the driver did not print as output.
  void read(const input::Line& line, bool is_command);

  // For each line that it did.
  void note_output();

  bool steer() const { return for_run_ || for_prompt_ || !exported_.empty(); }

 private:
  std::set<std::string> exported_;
  bool for_run_ = false;     // set for one command, as in NAME=VALUE MIOpenDriver ...
  bool for_prompt_ = false;  // set for a script, which may run many
  bool has_output_ = false;  // since the last of those was set
};

}  // namespace convwatch::agent
