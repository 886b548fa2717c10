#pragma once

#include <simdjson.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/run.h"

// Typed, streaming reads of JSON whose errors carry the path of the field. No tree is built, so a document
// costs little more memory than its text. Private to run_reader.cpp.
namespace convwatch::json_reader {

using Value = simdjson::ondemand::value;
using Type = simdjson::ondemand::json_type;

// Gains its path from the inside out, as it passes each enclosing object and array.
struct FieldError : std::exception {
  explicit FieldError(std::string why, std::string field = "", bool past_limit = false)
      : cause(std::move(why)), path(std::move(field)), limit(past_limit) {}
  std::string cause;
  std::string path;
  bool limit;
};

[[noreturn]] void throw_over_limit(std::size_t limit, std::string_view of_what);

// The parser indexes every token before any is read, at four bytes each. Call this first.
void limit_tokens(std::string_view json);

// Rethrows the exception in flight as a FieldError below `step`, a field's name or "[3]".
[[noreturn]] void rethrow_below(const std::string& step);

void require_type(Value& value, Type type, std::string_view description);
bool is_null(Value& value);
std::string_view read_string(Value& value, std::size_t max_bytes);
double read_number(Value& value);
std::int64_t read_integer(Value& value, std::int64_t lowest, std::int64_t highest);
bool read_bool(Value& value);

// Any value, checked and without white space. `depth` is the nesting around it.
std::string read_raw(Value& value, std::size_t depth);

// Calls visit(name, value), which must read the value, for each field. A name may appear once.
template <class Visit>
void for_each_field(Value& value, Visit visit) {
  require_type(value, Type::object, "an object");
  std::vector<std::string_view> seen;
  seen.reserve(16);
  for (simdjson::ondemand::field field : value.get_object()) {
    const std::string_view name = field.unescaped_key();
    if (seen.size() == run_limits::kMapEntries) throw_over_limit(run_limits::kMapEntries, "fields");
    if (name.size() > run_limits::kNameBytes)
      throw_over_limit(run_limits::kNameBytes, "bytes in a field's name");
    try {
      if (name.find('\0') != std::string_view::npos)
        throw FieldError("the name must not hold a NUL character");
      if (std::ranges::find(seen, name) != seen.end()) throw FieldError("appears twice");
      seen.push_back(name);
      visit(name, field.value());
    } catch (...) {
      rethrow_below(one_line(name));
    }
  }
}

// Calls visit(value), which must read the value, for each element.
template <class Visit>
void for_each_element(Value& value, std::size_t limit, std::string_view of_what, Visit visit) {
  require_type(value, Type::array, "an array");
  std::size_t index = 0;
  for (Value element : value.get_array()) {
    if (index == limit) throw_over_limit(limit, of_what);
    try {
      visit(element);
    } catch (...) {
      rethrow_below("[" + std::to_string(index) + "]");
    }
    ++index;
  }
}

}  // namespace convwatch::json_reader
