#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"

namespace convwatch {

// A line that holds a MIOpenDriver command, in parts.
struct DriverLine {
  std::string_view before;     // a prompt, a path or a log's prefix
  std::string_view operation;  // "convfp16"; empty if the line holds no command
  std::string_view arguments;
  CommandSource source = CommandSource::person;
};

// What a folder under protocol/ops provides. Others reach it through facts.h and driver_command.h, which have
// the contracts. The keys that it is given begin with its name, and it throws InputError for a bad one.
struct Operation {
  std::string_view name;
  // Servers stored any key of this name before they knew the operation. One that it cannot read stays a key
  // of an unknown operation.
  bool has_foreign_keys = false;
  void (*check_key)(std::string_view key);
  ProblemFacts (*facts)(std::string_view key);  // all but `operation` and `known`
  // Those that do not follow from the facts: of the shape, and then lesser ones.
  std::vector<Trait> (*traits)(std::string_view key);
  std::string (*vary)(std::string_view key, const Variation& variation);

  std::span<const std::string_view> driver_operations;  // each begins with `name`
  std::string (*write_command)(std::string_view key, std::string_view solver_id);
  DriverCommand (*read_command)(const DriverLine& line);
  // Whether these are the arguments of a CommandSource::logged_copy. Null if MIOpen prints none.
  bool (*is_logged_copy)(std::string_view arguments) = nullptr;
};

// Every operation that this release knows.
std::span<const Operation> operations();

// The one whose name begins the key; null for a key of any other.
const Operation* find_operation(std::string_view key);

// The same, but null for a foreign key too.
const Operation* find_reader(std::string_view key);

}  // namespace convwatch
