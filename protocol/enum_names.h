#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch {

// An enum whose values count from 0 gets its wire names from a function beside it:
//   constexpr auto names_of(Colour) { return std::array{"red", "green"}; }
template <class E>
concept NamedEnum = requires(E value) {
  names_of(value);
};

template <NamedEnum E>
constexpr std::string_view name_of(E value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum E>
constexpr std::optional<E> find_enum(std::string_view name) {
  constexpr auto names = names_of(E{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<E>(i);
  }
  return std::nullopt;
}

// Throws InputError, which names `what` and lists the choices.
template <NamedEnum E>
E parse_enum(std::string_view name, std::string_view what) {
  if (const auto value = find_enum<E>(name)) return *value;
  std::string choices;
  for (const char* choice : names_of(E{})) choices.append(choices.empty() ? "" : ", ").append(choice);
  throw InputError(std::string(what) + ": " + excerpt(name) + " is not one of " + choices);
}

}  // namespace convwatch
