#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "protocol/run.h"

// The optional fields of a run or a result travel among its unknown ones.
namespace convwatch {

// Empty where the field is absent.
inline std::string_view field_json(const UnknownFields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &UnknownFields::value_type::first);
  return found == fields.end() ? std::string_view() : found->second;
}

// Replaces the field, or with empty text removes it.
inline void set_field_json(UnknownFields& fields, std::string_view name, std::string json) {
  std::erase_if(fields, [&](const auto& field) { return field.first == name; });
  if (!json.empty()) fields.emplace_back(name, std::move(json));
}

}  // namespace convwatch
