#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "protocol/enum_names.h"
#include "protocol/text.h"
#include "protocol/timestamp.h"

namespace convwatch::server {

// Writes compact JSON straight into a string and places the commas; nesting is the caller's to get right.
//   json.begin_object().field("id", 7).key("points").begin_array().value(1.5).end_array().end_object();
class JsonWriter {
 public:
  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }

  JsonWriter& key(std::string_view name) {
    value(name);
    return after_key();
  }

  // Takes bool, numbers (null unless finite), text, named enums, timestamps, nullptr, optionals (null when
  // empty), maps with text keys, and other ranges.
  template <class T>
  JsonWriter& value(const T& item) {
    if constexpr (std::is_null_pointer_v<T>) {
      raw("null");
    } else if constexpr (std::is_same_v<T, bool>) {
      raw(item ? "true" : "false");
    } else if constexpr (std::is_integral_v<T>) {
      char digits[24];
      raw({digits, std::to_chars(digits, digits + sizeof digits, item).ptr});
    } else if constexpr (std::is_floating_point_v<T>) {
      append_json_number(buffer(), item);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      append_json_string(buffer(), item);
    } else if constexpr (NamedEnum<T>) {
      value(name_of(item));
    } else if constexpr (std::is_same_v<T, Timestamp>) {
      value(format_timestamp(item));
    } else if constexpr (requires { item.has_value(); }) {
      item ? value(*item) : value(nullptr);
    } else if constexpr (requires { typename T::mapped_type; }) {
      begin_object();
      for (const auto& [name, element] : item) key(name).value(element);
      end_object();
    } else {
      begin_array();
      for (const auto& element : item) value(element);
      end_array();
    }
    return *this;
  }

  // A member whose name is a literal, which is not escaped.
  template <std::size_t N, class T>
  JsonWriter& field(const char (&name)[N], const T& item) {
    buffer().append(1, '"').append(name, N - 1).append(1, '"');
    return after_key().value(item);
  }

  // Text that is JSON already.
  JsonWriter& raw(std::string_view json) {
    buffer().append(json);
    return *this;
  }

  // The output, for appending exactly one value to it.
  std::string& buffer() {
    if (needs_comma_) out_ += ',';
    needs_comma_ = true;
    return out_;
  }

  void reserve(std::size_t bytes) { out_.reserve(bytes); }
  std::string take() { return std::move(out_); }

 private:
  JsonWriter& open(char bracket) {
    buffer() += bracket;
    needs_comma_ = false;
    return *this;
  }
  JsonWriter& close(char bracket) {
    out_ += bracket;
    needs_comma_ = true;
    return *this;
  }
  JsonWriter& after_key() {
    out_ += ':';
    needs_comma_ = false;
    return *this;
  }

  std::string out_;
  bool needs_comma_ = false;
};

}  // namespace convwatch::server
