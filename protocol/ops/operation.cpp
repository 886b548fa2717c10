#include "protocol/ops/operation.h"

#include <algorithm>

#include "protocol/ops/conv/operation.h"
#include "protocol/ops/rnn/operation.h"

namespace convwatch {

std::span<const Operation> operations() {
  static const std::array table{conv_operation(), rnn_operation()};
  return table;
}

const Operation* find_operation(std::string_view key) {
  const std::size_t dash = key.find('-');
  if (dash == std::string_view::npos) return nullptr;
  const auto all = operations();
  const auto found = std::ranges::find(all, key.substr(0, dash), &Operation::name);
  return found == all.end() ? nullptr : &*found;
}

const Operation* find_reader(std::string_view key) {
  const Operation* operation = find_operation(key);
  try {
    if (operation != nullptr && operation->has_foreign_keys) operation->check_key(key);
    return operation;
  } catch (const InputError&) {
    return nullptr;
  }
}

}  // namespace convwatch
