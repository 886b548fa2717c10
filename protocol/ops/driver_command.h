#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/input_error.h"

// MIOpenDriver command lines, the form in which MIOpen's engineers pass problems around.
namespace convwatch {

// "MIOpenDriver convfp16 -n 256 -c 3 ... -F 4 -t 1", safe to paste into a shell. A solver id that is a
// number is forced; any other is left out. Empty unless the operation is known.
std::string driver_command_of(std::string_view key, std::string_view solver_id = {});

struct DriverCommand {
  std::vector<std::string> problems;       // a key for each direction that -F asks for; never empty
  std::vector<std::string> notes;          // where the problems may differ from what the command would run
  std::vector<std::string> unknown_flags;  // mistyped, or of a newer driver; skipped with their values
  std::vector<std::string> variables;      // of a shell, in the place of flags; skipped
  std::string remark;                      // words or figures after the last flag
  bool timed = false;                      // -t 1
  bool verified = true;                    // not -V 0
  bool forces_solver = false;              // -S with a solver's id or name
  std::string solver_id;                   // where the command decides it and the driver does not print it
  // What the command does that its problems' keys leave out and that changes its time, such as "inference".
  std::string variant;

  bool operator==(const DriverCommand&) const = default;
};

// A command that is well formed, but whose operation, type or layout no problem key describes.
class UnsupportedCommand : public InputError {
 public:
  using InputError::InputError;
};

// Reads the command in `line`, skipping whatever precedes the program's name (a prompt, a path, a log prefix)
// and stopping at a pipe, a redirection or a comment. The name may be left out
// ("convfp16 -n 1 ...").
// Gives nothing if the line holds no command. Throws UnsupportedCommand, or InputError for a malformed one.
std::optional<DriverCommand> parse_driver_command(std::string_view line);

// The operation ("convfp16", "bnorm") of the command in `line`, or an empty view if it holds none.
std::string_view driver_operation(std::string_view line);

// Who wrote a line that holds a command.
enum class CommandSource {
  person,       // or the driver, which echoes its arguments
  logged_call,  // MIOpen, under MIOPEN_ENABLE_LOGGING_CMD, for a call that it ran
  logged_find,  // the same for a search
  logged_copy,  // the second copy of some calls, which MIOpen prints bare on standard output
};

CommandSource command_source(std::string_view line);

}  // namespace convwatch
