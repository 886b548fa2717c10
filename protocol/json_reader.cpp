#include "protocol/json_reader.h"

#include <fmt/format.h>

#include <cmath>

namespace convwatch::json_reader {
namespace {

void append_raw(std::string& out, Value& value, std::size_t depth) {
  if (depth > run_limits::kDepth) throw_over_limit(run_limits::kDepth, "levels of nesting");
  if (out.size() > run_limits::kTextBytes * 64) throw_over_limit(run_limits::kTextBytes * 64, "bytes");
  const std::size_t start = out.size();
  const auto separate = [&] { out += out.size() > start + 1 ? "," : ""; };
  switch (Type(value.type())) {
    case Type::object:
      out += '{';
      for_each_field(value, [&](std::string_view name, Value& field) {
        separate();
        append_json_string(out, name);
        out += ':';
        append_raw(out, field, depth + 1);
      });
      out += '}';
      break;
    case Type::array:
      out += '[';
      for_each_element(value, SIZE_MAX, "elements", [&](Value& element) {
        separate();
        append_raw(out, element, depth + 1);
      });
      out += ']';
      break;
    case Type::string:
      append_json_string(out, read_string(value, run_limits::kTextBytes));
      break;
    case Type::number: {
      // The digits as written, since a double would round a 64-bit integer.
      const std::string_view token = value.raw_json_token();
      read_number(value);
      out += token.substr(0, token.find_first_of(" \t\r\n"));
      break;
    }
    case Type::boolean:
      out += read_bool(value) ? "true" : "false";
      break;
    default:  // null, or text that simdjson 4 gives the type "unknown"
      if (!is_null(value)) throw FieldError("is not valid JSON");
      out += "null";
      break;
  }
}

}  // namespace

void throw_over_limit(std::size_t limit, std::string_view of_what) {
  throw FieldError(fmt::format("has more than the limit of {} {}", limit, of_what), "", true);
}

void limit_tokens(std::string_view json) {
  if (json.size() <= run_limits::kTokens) return;
  std::size_t tokens = 0;
  bool in_word = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    const bool mark = c == '"' || c == ',' || c == ':' || c == '[' || c == ']' || c == '{' || c == '}';
    const bool word = !mark && c != ' ' && c != '\n' && c != '\t' && c != '\r';
    if (mark || (word && !in_word)) ++tokens;
    in_word = word;
    // The parser honours escapes outside strings too.
    if (c == '\\' && i + 1 < json.size() && (json[i + 1] == '"' || json[i + 1] == c)) ++i;
    if (c != '"') continue;
    while (++i < json.size() && json[i] != '"') i += json[i] == '\\' ? 1 : 0;
  }
  if (tokens > run_limits::kTokens) throw_over_limit(run_limits::kTokens, "JSON tokens");
}

void rethrow_below(const std::string& step) {
  try {
    throw;
  } catch (FieldError& error) {
    error.path = step + (error.path.empty() || error.path[0] == '[' ? "" : ".") + error.path;
    throw;
  } catch (const simdjson::simdjson_error& error) {
    throw FieldError(fmt::format("is not valid JSON ({})", error.what()), step);
  } catch (const InputError& error) {
    throw FieldError(error.what(), step);
  }
}

void require_type(Value& value, Type type, std::string_view description) {
  Type found{};
  if (value.type().get(found) == simdjson::SUCCESS && found == type) return;
  throw FieldError(
      fmt::format("must be {}, found {}", description, excerpt(value.raw_json_token().substr(0, 40))));
}

bool is_null(Value& value) {
  Type type{};
  bool null = false;
  return value.type().get(type) == simdjson::SUCCESS && type == Type::null &&
         value.is_null().get(null) == simdjson::SUCCESS && null;
}

std::string_view read_string(Value& value, std::size_t max_bytes) {
  require_type(value, Type::string, "a string");
  const std::string_view text = value.get_string();
  if (text.size() > max_bytes) throw_over_limit(max_bytes, "bytes");
  if (text.find('\0') != std::string_view::npos) throw FieldError("must not hold a NUL character");
  return text;
}

double read_number(Value& value) {
  require_type(value, Type::number, "a number");
  double number = 0;
  if (value.get_double().get(number) != simdjson::SUCCESS) throw FieldError("must be a finite number");
  return number;
}

std::int64_t read_integer(Value& value, std::int64_t lowest, std::int64_t highest) {
  const double number = read_number(value);
  if (number != std::floor(number) || number < static_cast<double>(lowest) ||
      number > static_cast<double>(highest)) {
    throw FieldError(fmt::format("must be a whole number from {} to {}, found {}", lowest, highest, number));
  }
  return static_cast<std::int64_t>(number);
}

bool read_bool(Value& value) {
  require_type(value, Type::boolean, "true or false");
  return value.get_bool();
}

std::string read_raw(Value& value, std::size_t depth) {
  std::string out;
  append_raw(out, value, depth + 1);
  return out;
}

}  // namespace convwatch::json_reader
