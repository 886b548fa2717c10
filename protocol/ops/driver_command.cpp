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

bool is_alphanumeric(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Word processors turn a flag's hyphen into a dash.
bool starts_with_flag(std::string_view arguments) {
  arguments = skip(arguments, " \t");
  if (arguments.starts_with("–") || arguments.starts_with("—")) {
    return arguments.size() > 3 && is_alphanumeric(arguments[3]);
  }
  return arguments.size() > 1 && arguments[0] == '-' && !contains(" \t>", arguments.substr(1, 1));
}

CommandSource source_of(std::string_view before) {
  if (contains(before, "LogCmdFind") || contains(before, "miopenFindConvolution")) {
    return CommandSource::logged_find;
  }
  const bool logged = contains(before, "Command [") || contains(before, "miopenConvolution");
  return logged ? CommandSource::logged_call : CommandSource::person;
}

DriverLine split_operation(std::string_view before, std::string_view text) {
  text = skip(text, " \t*\"'");
  // Only a known operation has an underscore: "conv_bench -n 1" is another program.
  auto end = std::ranges::find_if_not(text, [](char c) { return is_alphanumeric(c) || c == '_'; });
  if (reader_of({text.begin(), end}) == nullptr) end = std::ranges::find_if_not(text, is_alphanumeric);
  return {before, {text.begin(), end}, skip({end, text.end()}, "*\"'"), source_of(before)};
}

// A command without the program: at the start of the line, or after a count, a bullet, a label, a script's
// variable or another driver's name. After a flag the same word is a value, as in "-m conv -g 1".
DriverLine locate_bare(std::string_view line, std::string_view name) {
  for (auto at = line.find(name); at != std::string_view::npos; at = line.find(name, at + 1)) {
    if (at > 0 && !contains(" \t\"'`*|,;:=(", line.substr(at - 1, 1))) continue;
    const DriverLine found = split_operation(line.substr(0, at), line.substr(at));
    if (!found.arguments.starts_with(' ') || !starts_with_flag(found.arguments)) continue;
    const std::string_view before = found.before.substr(0, found.before.find_last_not_of(" \t") + 1);
    if (before.empty()) return found;
    if (starts_with_flag(before.substr(before.find_last_of(" \t") + 1))) return {};
    // Prose has "conv -n" too, but no number after it.
    const std::string_view flag = skip(found.arguments, " \t");
    const std::string_view value = skip(flag.substr(std::min(flag.size(), flag.find(' '))), " ");
    if (found.operation != name || value.find_first_of("0123456789$") == 0 || contains(before, "$"))
      return found;
  }
  return {};
}

// Nothing, a shell's words, or flags after a slip; not the rest of a sentence or of a file's name.
bool may_follow_operation(std::string_view arguments) {
  const std::string_view rest = skip(arguments, " \t");
  if (rest.empty() || rest.find_first_of("$%|;&<>#`)2\"") == 0) return true;
  return rest.size() < arguments.size() && contains(rest, " -") && std::ranges::any_of(rest, is_digit);
}

// Prose mentions the program too ("Built target MIOpenDriver"), so only a known operation may lack flags.
DriverLine locate(std::string_view line) {
  for (auto at = line.find(kProgram); at != std::string_view::npos; at = line.find(kProgram, at + 1)) {
    std::string_view after = line.substr(at + kProgram.size());
    if (after.starts_with(".exe")) after.remove_prefix(4);
    after = skip(after, "\"':*}");
    if (!after.starts_with(' ') && !after.starts_with('\t')) continue;
    const DriverLine found = split_operation(line.substr(0, at), after);
    if (found.operation.empty()) continue;
    if (starts_with_flag(found.arguments)) return found;
    if (reader_of(found.operation) != nullptr && may_follow_operation(found.arguments)) return found;
  }
  for (const Operation& operation : operations()) {
    DriverLine found = locate_bare(line, operation.name);
    if (found.operation.empty()) continue;
    if (found.source == CommandSource::person && !contains(line, "$") &&
        operation.is_logged_copy != nullptr && operation.is_logged_copy(found.arguments))
      found.source = CommandSource::logged_copy;
    return found;
  }
  return {};
}

}  // namespace

std::string driver_command_of(std::string_view key, std::string_view solver_id) {
  const Operation* operation = find_reader(key);
  return operation != nullptr ? operation->write_command(key, solver_id) : "";
}

std::string_view driver_operation(std::string_view line) {
  return locate(line).operation;
}

CommandSource command_source(std::string_view line) {
  return locate(line).source;
}

std::optional<DriverCommand> parse_driver_command(std::string_view line) {
  const DriverLine found = locate(line);
  if (found.operation.empty()) return std::nullopt;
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
