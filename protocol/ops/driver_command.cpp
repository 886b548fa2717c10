#include "protocol/ops/driver_command.h"

#include <algorithm>
#include <cctype>

#include "protocol/ops/operation.h"

namespace convwatch {
namespace {

constexpr std::string_view kProgram = "MIOpenDriver";

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.size(), text.find_first_not_of(characters)));
}

const Operation* reader_of(std::string_view driver_operation) {
  for (const Operation& operation : operations()) {
    if (std::ranges::count(operation.driver_operations, driver_operation) > 0) return &operation;
  }
  return nullptr;
}

bool starts_with_flag(std::string_view arguments) {
  arguments = skip(arguments, " \t");
  return arguments.size() > 1 && arguments[0] == '-' && !contains(" \t", arguments.substr(1, 1));
}

DriverLine split_operation(std::string_view before, std::string_view text) {
  text = skip(text, " \t");
  const auto end = std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) == 0; });
  return {before, {text.begin(), end}, {end, text.end()}};
}

// Prose mentions the program too ("Built target MIOpenDriver"), so only a known operation may lack flags.
DriverLine locate(std::string_view line) {
  for (auto at = line.find(kProgram); at != std::string_view::npos; at = line.find(kProgram, at + 1)) {
    std::string_view after = line.substr(at + kProgram.size());
    if (after.starts_with(".exe")) after.remove_prefix(4);
    after = skip(after, "\"':");
    if (!after.starts_with(' ') && !after.starts_with('\t')) continue;
    const DriverLine found = split_operation(line.substr(0, at), after);
    if (found.operation.empty()) continue;
    if (starts_with_flag(found.arguments) || reader_of(found.operation) != nullptr) return found;
  }
  // No program, or a script's variable in its place.
  std::string_view text = skip(line, " \t");
  if (skip(text, "\"").starts_with('$')) text.remove_prefix(std::min(text.size(), text.find_first_of(" \t")));
  const DriverLine found = split_operation({}, text);
  const auto begins_it = [&](const Operation& known) { return found.operation.starts_with(known.name); };
  const bool is_command = std::ranges::any_of(operations(), begins_it) && found.arguments.starts_with(' ') &&
                          starts_with_flag(found.arguments);
  return is_command ? found : DriverLine{};
}

CommandSource source_of(std::string_view before) {
  if (contains(before, "LogCmdFind") || contains(before, "miopenFindConvolution")) {
    return CommandSource::logged_find;
  }
  const bool logged = contains(before, "Command [") || contains(before, "miopenConvolution");
  return logged ? CommandSource::logged_call : CommandSource::person;
}

}  // namespace

std::string driver_command_of(std::string_view key, std::string_view solver_id) {
  const Operation* operation = find_operation(key);
  return operation != nullptr ? operation->write_command(key, solver_id) : "";
}

std::string_view driver_operation(std::string_view line) {
  return locate(line).operation;
}

CommandSource command_source(std::string_view line) {
  return source_of(locate(line).before);
}

std::optional<DriverCommand> parse_driver_command(std::string_view line) {
  DriverLine found = locate(line);
  if (found.operation.empty()) return std::nullopt;
  found.source = source_of(found.before);
  if (const Operation* operation = reader_of(found.operation)) return operation->read_command(found);
  std::string choices;
  for (const Operation& operation : operations()) {
    for (const std::string_view name : operation.driver_operations) {
      choices.append(choices.empty() ? "" : ", ").append(name);
    }
  }
  throw UnsupportedCommand("operation " + excerpt(found.operation) + " is not one of " + choices);
}

}  // namespace convwatch
