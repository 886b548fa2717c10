#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "protocol/enum_names.h"
#include "protocol/timestamp.h"

namespace convwatch::server {

// RFC 4180 CSV that is safe to open in a spreadsheet: text that could be read as a formula gets a leading
// apostrophe. Takes text, numbers, bool, named enums, timestamps and optionals (empty cells).
class CsvWriter {
 public:
  template <class... T>
  void row(const T&... cells) {
    ((cell(cells), out_ += ','), ...);
    out_.back() = '\r';
    out_ += '\n';
  }

  std::string take() { return std::move(out_); }

 private:
  template <class T>
  void cell(const T& item) {
    if constexpr (std::is_same_v<T, bool>) {
      out_ += item ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
      out_ += std::to_string(item);
    } else if constexpr (std::is_floating_point_v<T>) {
      number(item);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      text(item);
    } else if constexpr (NamedEnum<T>) {
      text(name_of(item));
    } else if constexpr (std::is_same_v<T, Timestamp>) {
      text(format_timestamp(item));
    } else {
      if (item) cell(*item);
    }
  }

  void number(double value);
  void text(std::string_view value);

  std::string out_;
};

}  // namespace convwatch::server
