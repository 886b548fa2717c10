#include "workloads/layer_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "protocol/input_error.h"
#include "protocol/text.h"
#include "workloads/input/scan.h"

namespace convwatch {
namespace {

// 6.4E+01, as from NumPy or a narrow spreadsheet column. 1.2E+05 is refused: it may have lost digits.
std::optional<std::int64_t> from_scientific(std::string_view text, std::size_t e) {
  const std::optional<double> value = input::to_real(text);
  if (!value || *value < 0 || *value > 1e15 || *value != std::floor(*value)) return std::nullopt;
  const auto whole = static_cast<std::int64_t>(*value);
  const auto digits = std::ranges::count_if(text.substr(0, e), [](char c) { return c >= '0' && c <= '9'; });
  return digits >= std::ssize(std::to_string(whole)) ? std::optional(whole) : std::nullopt;
}

}  // namespace

std::string plain_heading(std::string_view heading) {
  std::string name = input::lower_case(heading);
  std::ranges::replace_if(
      name, [](char c) { return c == ' ' || c == '-'; }, '_');
  return name;
}

// Spreadsheets and pandas write a whole number as 64.0.
std::optional<std::int64_t> to_whole(std::string_view text) {
  if (const auto e = text.find_first_of("eE"); e != std::string_view::npos) return from_scientific(text, e);
  const std::size_t point = text.find('.');
  if (point != std::string_view::npos && text.find_first_not_of('0', point + 1) == std::string_view::npos) {
    if (text.size() - point > 3) return std::nullopt;  // 1.000 may mean a thousand
    text = text.substr(0, point);
  }
  input::consume(text, "+");
  return input::to_integer(text);
}

std::int64_t parse_whole(std::string_view column, std::string_view text) {
  if (const auto value = to_whole(text)) return *value;
  throw InputError(fmt::format("{}: {} is not a whole number", column, excerpt(text)));
}

bool parse_yes_or_no(std::string_view column, std::string_view text) {
  const std::string word = input::lower_case(text);
  if (word == "yes" || word == "true" || word == "1") return true;
  if (word == "no" || word == "false" || word == "0") return false;
  throw InputError(fmt::format("{}: {} is not yes or no", column, excerpt(text)));
}

}  // namespace convwatch
