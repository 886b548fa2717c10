#include "workloads/command_list.h"

#include <set>
#include <string>
#include <utility>

#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"
#include "protocol/text.h"
#include "workloads/command_table.h"
#include "workloads/input/command_warnings.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"
#include "workloads/shell_script.h"
#include "workloads/uses.h"

namespace convwatch {
namespace {

// echo and printf run nothing, unless a shell reads what they print.
bool only_prints(std::string_view command) {
  return (command.starts_with("echo ") || command.starts_with("printf ")) &&
         !input::contains_any(command, {"| sh", "|sh", "| bash", "|bash", "| xargs", "| parallel", "$("});
}

// The variable in "MIOpenDriver $CONV -n 8" or "$DRIVER $CONV -c 8 -H 9". Empty if there is none.
std::string_view variable_operation(std::string_view command) {
  std::string_view words = command.substr(0, command.find(" -"));
  if (words.size() == command.size() || !input::contains_any(command, {"MIOpenDriver", " -H "})) return "";
  words = input::trim(words);
  const std::string_view last = input::trim(words.substr(words.rfind(' ') + 1), "\"");
  return last.starts_with('$') ? last : "";
}

class CommandListReader {
 public:
  explicit CommandListReader(input::Diagnostics& diagnostics)
      : diagnostics_(diagnostics), script_(diagnostics) {}

  void read(const input::Line& line) {
    const CommandSource source = command_source(line.text);
    if (const auto row = table_ ? table_->read(line, diagnostics_) : std::nullopt) {
      uses_.begin({});
      return add(row->command, source, line, row->count);
    }
    const std::vector<std::string> commands =
        source == CommandSource::person ? script_.commands(line) : std::vector{std::string(line.text)};
    bool has_command = false;
    for (const std::string& command : commands) {
      if (driver_operation(command).empty()) continue;
      if (!std::exchange(has_command, true)) begin(line, source);
      if (only_prints(command)) {
        add_idle(command, line.number, "that is only printed");
      } else {
        add(command, source, line, 1);
      }
    }
    if (!has_command && !commands.empty()) read_other(line, commands.front());
  }

  // A script that runs no command may write a list of them, or lend its functions to another.
  std::vector<Layer> layers() {
    for (const auto& [line, command] : script_.uncalled_commands())
      add_idle(command, line, "in a function that is never called");
    for (const Idle& idle : idle_) {
      if (run_.empty()) input::warn_of(idle.command, idle.line, diagnostics_);
      for (const std::string& problem : idle.command.problems) {
        if (run_.empty()) {
          uses_.begin({});
          uses_.add({problem}, Uses::Kind::use);
        } else if (!run_.contains(problem)) {
          diagnostics_.warn(idle.line, std::string("left out a command ") + idle.reason);
        }
      }
    }
    return uses_.layers(diagnostics_);
  }

 private:
  struct Idle {  // a command that the script does not run
    DriverCommand command;
    std::size_t line = 0;
    const char* reason = "";
  };

  void begin(const input::Line& line, CommandSource source) {
    uses_.begin(line, source == CommandSource::logged_call || source == CommandSource::logged_find);
    if (line.text.find_first_of("|(") == 0 && input::fits(input::trim(line.text, "|( "), "9")) {
      diagnostics_.warn(
          line.number,
          "ignored the number before a command; a table's counts need the headings count and command");
    }
  }

  void read_other(const input::Line& line, std::string_view statement) {
    if (const std::string_view variable = variable_operation(statement); !variable.empty()) {
      diagnostics_.warn(line.number, "skipped a command: its operation is in " + excerpt(variable) +
                                         ", whose value the file does not give");
    } else if (std::optional<CommandTable> table = CommandTable::from_header(line)) {
      table_ = std::move(table);
    } else if (!line.typed && !input::trim(line.text, "|-: ").empty()) {
      diagnostics_.warn(line.number, "skipped a line with no MIOpenDriver command", line.text);
    }
  }

  void add_idle(std::string_view text, std::size_t line, const char* reason) {
    try {
      if (std::optional<DriverCommand> command = parse_driver_command(text))
        idle_.push_back({std::move(*command), line, reason});
    } catch (const InputError& error) {
      diagnostics_.warn(line, std::string("skipped a command ") + reason + ": " + error.what());
    }
  }

  void add(std::string_view text, CommandSource source, const input::Line& line, std::int64_t count) {
    try {
      add(parse_driver_command(text).value(), source, line, count);
    } catch (const InputError& error) {
      // A person can mend a list. A log is torn wherever two processes wrote at once.
      const bool is_unsupported = dynamic_cast<const UnsupportedCommand*>(&error) != nullptr;
      if (source == CommandSource::person && !is_unsupported) throw;
      diagnostics_.warn(line.number, std::string("skipped a command: ") + error.what());
    }
  }

  void add(const DriverCommand& command, CommandSource source, const input::Line& line, std::int64_t count) {
    if (source == CommandSource::person && !command.unknown_flags.empty()) {
      throw InputError(excerpt(command.unknown_flags.front()) + " is not a flag of MIOpenDriver " +
                       std::string(operation_of(command.problems.front())));
    }
    input::warn_of(command, line.number, diagnostics_);
    // In a transcript the driver echoes the command that was typed.
    const bool is_echo = !line.typed && source == CommandSource::person && command.problems == last_typed_;
    last_typed_ = line.typed ? command.problems : std::vector<std::string>();
    const bool is_mention =
        is_echo || source == CommandSource::logged_find || source == CommandSource::logged_copy;
    for (const std::string& problem : command.problems) {
      uses_.add({.problem = problem, .count = count}, is_mention ? Uses::Kind::mention : Uses::Kind::use);
      run_.insert(problem);
    }
  }

  input::Diagnostics& diagnostics_;
  ShellScript script_;
  std::optional<CommandTable> table_;
  Uses uses_;
  std::set<std::string> run_;  // problems
  std::vector<Idle> idle_;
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
  if (layers.empty()) throw diagnostics.error("holds no layer that can be run");
  return layers;
}

}  // namespace convwatch
