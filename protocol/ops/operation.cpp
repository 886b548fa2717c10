#include "protocol/ops/operation.h"

#include <algorithm>

#include "protocol/ops/conv/operation.h"

namespace convwatch {

std::span<const Operation> operations() {
  static const std::array table{conv_operation()};
  return table;
}

const Operation* find_operation(std::string_view key) {
  const std::size_t dash = key.find('-');
  if (dash == std::string_view::npos) return nullptr;
  const auto all = operations();
  const auto found = std::ranges::find(all, key.substr(0, dash), &Operation::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace convwatch
