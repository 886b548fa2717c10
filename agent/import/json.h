#pragma once

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

// Tolerant access to the JSON of other tools. Heavy to compile: include it from few files.
namespace convwatch::agent::foreign_json {

using Json = nlohmann::json;

// C++ programs print NaN and Infinity, which JSON lacks. They become null. Lines keep their numbers.
inline std::string with_null_for_non_finite(std::string_view text) {
  constexpr std::array<std::string_view, 8> kWords{"-Infinity", "Infinity", "-NaN", "NaN",
                                                   "-inf",      "inf",      "-nan", "nan"};
  std::string out;
  out.reserve(text.size());
  bool quoted = false;
  while (!text.empty()) {
    const auto* word =
        quoted || std::string_view("-INin").find(text[0]) == std::string_view::npos
            ? kWords.end()
            : std::ranges::find_if(kWords, [&](std::string_view w) { return text.starts_with(w); });
    if (word != kWords.end()) {
      out += "null";
      text.remove_prefix(word->size());
      continue;
    }
    const std::string_view piece = text.substr(0, quoted && text[0] == '\\' ? 2 : 1);
    if (piece == "\"") quoted = !quoted;
    out += piece;
    text.remove_prefix(piece.size());
  }
  return out;
}

// Null if `object` is not one or lacks the member.
inline const Json& member(const Json& object, const char* name) {
  static const Json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

// Empty unless the member is a string.
inline std::string_view text_of(const Json& object, const char* name) {
  const Json& value = member(object, name);
  return value.is_string() ? std::string_view(value.get_ref<const std::string&>()) : std::string_view();
}

inline std::optional<double> number_of(const Json& object, const char* name) {
  const Json& value = member(object, name);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

}  // namespace convwatch::agent::foreign_json
