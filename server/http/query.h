#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/enum_names.h"
#include "protocol/timestamp.h"

namespace convwatch::server {

using NameValues = std::vector<std::pair<std::string, std::string>>;

// Undoes %XX. Throws InputError, which names `what`, unless the result is UTF-8 without NUL.
std::string percent_decode(std::string_view text, std::string_view what);

// Makes any text safe as a path segment or query value.
std::string percent_encode(std::string_view text);

// A decoded query string. An empty value counts as absent. Every getter throws an InputError that names the
// parameter if its value is malformed or given twice.
class Query {
 public:
  Query() = default;
  explicit Query(std::string_view encoded);

  std::optional<std::string> text(std::string_view name) const;
  std::string required(std::string_view name) const;
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t min, std::int64_t max) const;
  std::optional<bool> boolean(std::string_view name) const;  // true, false, 1 or 0
  std::optional<Timestamp> timestamp(std::string_view name) const;

  template <NamedEnum E>
  std::optional<E> choice(std::string_view name) const {
    const auto value = text(name);
    return value ? std::optional(parse_enum<E>(*value, name)) : std::nullopt;
  }

  // Refuses other parameters, so that a misspelt filter does not pass for an answer.
  void allow_only(std::initializer_list<std::string_view> names) const;

  // Gives a parameter that is present another value.
  void replace(std::string_view name, const std::string& value);

  const NameValues& values() const { return values_; }

 private:
  NameValues values_;
};

}  // namespace convwatch::server
