#include "server/http/query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace convwatch::server {
namespace {

std::string form_decode(std::string_view text, std::string_view what) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decode(spaced, what);
}

}  // namespace

std::string percent_decode(std::string_view text, std::string_view what) {
  std::string decoded;
  decoded.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
      throw InputError(fmt::format("{}: '%' must be followed by two hex digits; write it as %25", what));
    }
    decoded += static_cast<char>(byte);
    i += 2;
  }
  if (clean_text(decoded, decoded.size()) != decoded) {
    throw InputError(fmt::format("{}: must be UTF-8 without NUL", what));
  }
  return decoded;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_' || c == '~') {
      encoded += static_cast<char>(c);
    } else {
      encoded += fmt::format("%{:02X}", c);
    }
  }
  return encoded;
}

Query::Query(std::string_view encoded) {
  while (!encoded.empty()) {
    const std::string_view pair = encoded.substr(0, encoded.find('&'));
    encoded.remove_prefix(std::min(pair.size() + 1, encoded.size()));
    if (pair.empty()) continue;
    const std::string_view raw_name = pair.substr(0, pair.find('='));
    std::string name = form_decode(raw_name, "query");
    std::string value = form_decode(pair.substr(std::min(raw_name.size() + 1, pair.size())), name);
    values_.emplace_back(std::move(name), std::move(value));
  }
}

std::optional<std::string> Query::text(std::string_view name) const {
  std::optional<std::string> found;
  for (const auto& [key, value] : values_) {
    if (key != name || value.empty()) continue;
    if (found) throw InputError(fmt::format("{}: is given twice", name));
    found = value;
  }
  return found;
}

std::string Query::required(std::string_view name) const {
  if (auto value = text(name)) return std::move(*value);
  throw InputError(fmt::format("{}: this query parameter is required", name));
}

std::optional<std::int64_t> Query::integer(std::string_view name, std::int64_t min, std::int64_t max) const {
  const auto digits = text(name);
  if (!digits) return std::nullopt;
  std::int64_t value = 0;
  const char* last = digits->data() + digits->size();
  const auto [end, error] = std::from_chars(digits->data(), last, value);
  if (error != std::errc{} || end != last || value < min || value > max) {
    throw InputError(fmt::format("{}: {} is not an integer from {} to {}", name, excerpt(*digits), min, max));
  }
  return value;
}

std::optional<bool> Query::boolean(std::string_view name) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  if (value == "true" || value == "1") return true;
  if (value == "false" || value == "0") return false;
  throw InputError(fmt::format("{}: {} is neither true nor false", name, excerpt(*value)));
}

std::optional<Timestamp> Query::timestamp(std::string_view name) const {
  auto value = text(name);
  if (!value) return std::nullopt;
  // The '+' of an offset arrives as a space unless the client wrote %2B.
  const std::size_t space = value->rfind(' ');
  const bool lost_plus = space != std::string::npos && space > value->find(':') &&
                         space + 1 < value->size() &&
                         std::isdigit(static_cast<unsigned char>((*value)[space + 1])) != 0;
  if (lost_plus) (*value)[space] = '+';
  return parse_timestamp(*value, name);
}

void Query::replace(std::string_view name, const std::string& value) {
  for (auto& [key, given] : values_) {
    if (key == name && !given.empty()) given = value;
  }
}

void Query::allow_only(std::initializer_list<std::string_view> names) const {
  for (const auto& [key, value] : values_) {
    if (std::ranges::find(names, key) != names.end()) continue;
    const std::string known = names.size() == 0 ? "none" : fmt::format("{}", fmt::join(names, ", "));
    throw InputError(
        fmt::format("{} is not a query parameter of this route, which takes {}", excerpt(key), known));
  }
}

}  // namespace convwatch::server
