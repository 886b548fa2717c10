#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "agent/worker/verify/element.h"

namespace convwatch::agent {

// What the worker does with an operand around a checked launch.
enum class Role {
  input,     // filled from the seed; the solver must leave it alone
  output,    // prefilled with a value that reads as unwritten, and checked
  added_to,  // filled from the seed, and checked: the solver adds its result to it
  scratch,   // poisoned before the preparation, and never looked at
};

// A packed tensor, between guard zones in device memory.
struct Operand {
  std::string name;
  Role role = Role::input;
  Format format = Format::fp32;
  std::int64_t elements = 0;
  void* data = nullptr;  // null until the worker has allocated it

  std::size_t bytes() const { return static_cast<std::size_t>(elements * format_bytes(format)); }
  bool is_checked() const { return role == Role::output || role == Role::added_to; }
};

// The operands of one case, in the order in which they lie in memory.
using Operands = std::vector<Operand>;

inline const Operand& operand_named(const Operands& operands, std::string_view name) {
  const auto found = std::ranges::find(operands, name, &Operand::name);
  if (found == operands.end()) throw std::logic_error("the case has no operand " + std::string(name));
  return *found;
}

}  // namespace convwatch::agent
