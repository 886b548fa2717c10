#include "workloads/command_list.h"

#include <string>
#include <utility>

#include "protocol/ops/driver_command.h"
#include "protocol/text.h"
#include "workloads/input/command_warnings.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"
#include "workloads/shell_script.h"
#include "workloads/uses.h"

namespace convwatch {
namespace {

class CommandListReader {
 public:
  explicit CommandListReader(input::Diagnostics& diagnostics)
      : diagnostics_(diagnostics), script_(diagnostics) {}

  void read(const input::Line& line) {
    const CommandSource source = command_source(line.text);
    const std::vector<std::string> commands =
        source == CommandSource::person ? script_.commands(line) : std::vector{std::string(line.text)};
    bool has_command = false;
    for (const std::string& command : commands) {
      if (driver_operation(command).empty()) continue;
      if (!std::exchange(has_command, true)) uses_.begin(line, source != CommandSource::person);
      try {
        add(command, source, line);
      } catch (const InputError& error) {
        // A person can mend a list. A log is torn wherever two processes wrote at once.
        const bool is_unsupported = dynamic_cast<const UnsupportedCommand*>(&error) != nullptr;
        if (source == CommandSource::person && !is_unsupported) throw;
        diagnostics_.warn(line.number, std::string("skipped a command: ") + error.what());
      }
    }
    if (!has_command && !commands.empty() && !line.typed) {
      diagnostics_.warn(line.number, "skipped a line with no MIOpenDriver command", line.text);
    }
  }

  std::vector<Layer> layers() { return uses_.layers(diagnostics_); }

 private:
  void add(std::string_view text, CommandSource source, const input::Line& line) {
    const DriverCommand command = parse_driver_command(text).value();
    if (source == CommandSource::person && !command.unknown_flags.empty()) {
      throw InputError(excerpt(command.unknown_flags.front()) + " is not a flag of MIOpenDriver conv");
    }
    input::warn_of(command, line.number, diagnostics_);
    // In a transcript the driver echoes the command that was typed.
    const bool is_echo = !line.typed && source == CommandSource::person && command.problems == last_typed_;
    last_typed_ = line.typed ? command.problems : std::vector<std::string>();
    const bool is_mention = is_echo || source == CommandSource::logged_find || text.starts_with("echo ");
    for (const std::string& problem : command.problems) {
      uses_.add({problem}, is_mention ? Uses::Kind::mention : Uses::Kind::use);
    }
  }

  input::Diagnostics& diagnostics_;
  ShellScript script_;
  Uses uses_;
  std::vector<std::string> last_typed_;
};

}  // namespace

std::vector<Layer> read_command_list(std::string_view text, input::Diagnostics& diagnostics) {
  CommandListReader reader(diagnostics);
  input::LineReader lines(text);
  while (const std::optional<input::Line> line = lines.next()) {
    try {
      reader.read(*line);
    } catch (const InputError& error) {
      throw diagnostics.error(line->number, error.what());
    }
  }
  std::vector<Layer> layers = reader.layers();
  if (layers.empty()) throw diagnostics.error("holds no convolution that can be run");
  return layers;
}

}  // namespace convwatch
