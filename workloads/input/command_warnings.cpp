#include "workloads/input/command_warnings.h"

#include "protocol/text.h"

namespace convwatch::input {

void warn_of(const DriverCommand& command, std::size_t line, Diagnostics& diagnostics) {
  for (const std::string& flag : command.unknown_flags) {
    diagnostics.warn(line, "ignored the unknown flag " + excerpt(flag));
  }
  for (const std::string& variable : command.variables) {
    diagnostics.warn(
        line, "ignored " + excerpt(variable) + ", whose value is not known and may change the problem");
  }
  if (command.remark.find_first_not_of(",. \t") != std::string::npos)
    diagnostics.warn(line, "ignored the text after a command", command.remark);
  for (const std::string& note : command.notes) diagnostics.warn(line, note);
}

}  // namespace convwatch::input
