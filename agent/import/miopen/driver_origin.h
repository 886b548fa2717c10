#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "agent/import/miopen/driver_output.h"
#include "workloads/input/diagnostics.h"
#include "workloads/input/lines.h"

// Hints that two runs of one command measured different things. They are too weak to name a build, so they
// give a warning.
namespace convwatch::agent {

struct Origin {
  StringMap chosen;  // by the user, such as an exported variable: a run that lacks one differs
  StringMap seen;    // such as the device's name: a run that lacks one may be of any
  std::optional<Timestamp> time;

  void read_label(std::string_view label);
  void read_library_message(std::string_view line);
  void read(const driver_output::Machine& machine);
};

// Follows what a shell's transcript says of the runs after it.
class ShellOrigin {
 public:
  // For each line that the driver did not print as output.
  void read(const input::Line& line, bool is_command);

  // For each line that it did.
  void note_output() { awaits_output_ = false; }

  // Adds what `origin` lacks.
  void describe(Origin& origin) const;

 private:
  bool read_setup(std::string_view line);

  StringMap setup_;
  std::string launch_;          // what was typed to start the runs, without the driver's arguments
  bool awaits_output_ = false;  // of a typed command, whose echo says nothing new
};

// Warns where the runs that become one result have different origins.
class OriginCheck {
 public:
  void add(const std::string& result, const Origin& origin, std::size_t line,
           input::Diagnostics& diagnostics);

 private:
  std::map<std::string, Origin> first_;  // by result
};

}  // namespace convwatch::agent
