#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/run.h"
#include "server/store/db/rows.h"

// How the parts of a measurement are laid out in columns.
namespace convwatch::server {

template <class Enum>
std::int16_t code_of(Enum value) {
  return static_cast<std::int16_t>(value);
}

template <class Enum>
std::optional<std::int16_t> code_of(const std::optional<Enum>& value) {
  return value ? std::optional(code_of(*value)) : std::nullopt;
}

inline std::optional<std::int16_t> metric_of(const std::optional<NumericalError>& error) {
  return error ? std::optional(code_of(error->metric)) : std::nullopt;
}

inline std::optional<double> magnitude_of(const std::optional<NumericalError>& error) {
  return error ? std::optional(error->value) : std::nullopt;
}

// Empty where the name is absent.
inline std::string_view value_in(const StringMap& map, const std::string& name) {
  const auto found = map.find(name);
  return found == map.end() ? std::string_view() : found->second;
}

// The result views `buffer`.
inline db::Bytes pack_samples(std::span<const double> samples, std::string& buffer) {
  buffer.clear();
  for (const double sample : samples) db::append_big_endian(buffer, sample);
  return {buffer};
}

// Reads the columns of a row from left to right.
class Columns {
 public:
  explicit Columns(const db::Row& row, int first = 0) : row_(row), column_(first) {}

  template <class T>
  T next() {
    return row_.get<T>(column_++);
  }

  template <class... T>
  void into(T&... targets) {
    ((targets = next<T>()), ...);
  }

  template <NamedEnum E>
  E named() {
    return find_enum<E>(next<std::string_view>()).value();
  }

  Status status() { return static_cast<Status>(next<std::int16_t>()); }

  // Three columns: code, name and config, which may be null.
  Solver solver() { return {.id = text(), .name = text(), .config = text()}; }

  // Two columns: metric and value.
  std::optional<NumericalError> error() {
    const auto metric = next<std::optional<std::int16_t>>();
    const auto value = next<std::optional<double>>();
    return metric ? std::optional(NumericalError{static_cast<Metric>(*metric), *value}) : std::nullopt;
  }

  void samples(std::vector<double>& out) {
    const std::string_view bytes = next<db::Bytes>().data;
    out.resize(bytes.size() / sizeof(double));
    for (std::size_t i = 0; i < out.size(); ++i) {
      out[i] = db::read_big_endian<double>(bytes.data() + i * sizeof(double));
    }
  }

  // Empty for null.
  std::string text() { return std::string(next<std::optional<std::string_view>>().value_or("")); }

 private:
  db::Row row_;
  int column_;
};

}  // namespace convwatch::server
