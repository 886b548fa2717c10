#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "protocol/timestamp.h"

// PostgreSQL's binary format, shared by parameters, results and COPY.
//
//   bool: boolean         int16_t, int32_t, int64_t: smallint, integer, bigint    float: real
//   double: float8        string, string_view, const char*: text                  Bytes: bytea
//   Timestamp: timestamptz    optional<T>: T or NULL    vector<T>, span<T>: T[] of one dimension
//
// Cast in SQL for anything else: `$1::jsonb`, `sum(n)::bigint`.
namespace convwatch::server::db {

struct Bytes {
  std::string_view data;
};

using TypeId = unsigned int;

struct Type {
  TypeId scalar;
  TypeId array;
};

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
inline constexpr bool kIsArray = false;
template <class T>
inline constexpr bool kIsArray<std::vector<T>> = true;
template <class T>
inline constexpr bool kIsArray<std::span<T>> = true;

template <class T>
constexpr Type type_of() {
  if constexpr (kIsOptional<T>) {
    return type_of<typename T::value_type>();
  } else if constexpr (kIsArray<T>) {
    return {type_of<typename T::value_type>().array, 0};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {16, 1000};
  } else if constexpr (std::is_same_v<T, Bytes>) {
    return {17, 1001};
  } else if constexpr (std::is_same_v<T, std::int16_t>) {
    return {21, 1005};
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return {23, 1007};
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return {20, 1016};
  } else if constexpr (std::is_same_v<T, float>) {
    return {700, 1021};
  } else if constexpr (std::is_same_v<T, double>) {
    return {701, 1022};
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return {1184, 1185};
  } else {
    static_assert(std::is_convertible_v<T, std::string_view>, "no PostgreSQL type for this C++ type");
    return {25, 1009};
  }
}

// PostgreSQL counts time from 2000-01-01.
inline constexpr Timestamp kEpoch{std::chrono::seconds{946'684'800}};

template <class Number>
void append_big_endian(std::string& out, Number value) {
  char bytes[sizeof value];
  __builtin_memcpy(bytes, &value, sizeof value);
  char swapped[sizeof value];
  for (std::size_t i = 0; i < sizeof value; ++i) swapped[i] = bytes[sizeof value - 1 - i];
  out.append(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? swapped : bytes, sizeof value);
}

template <class Number>
Number read_big_endian(const char* bytes) {
  char swapped[sizeof(Number)];
  for (std::size_t i = 0; i < sizeof swapped; ++i) swapped[i] = bytes[sizeof swapped - 1 - i];
  Number value;
  __builtin_memcpy(&value, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? swapped : bytes, sizeof value);
  return value;
}

// Fills in the length of the field that begins at `start` and runs to the end of `out`.
void close_field(std::string& out, std::size_t start);

// Appends a field: its length in four bytes, -1 for NULL, then its value.
template <class T>
void append_field(std::string& out, const T& value) {
  if constexpr (kIsOptional<T>) {
    value ? append_field(out, *value) : append_big_endian(out, std::int32_t{-1});
  } else if constexpr (kIsArray<T>) {
    using Element = typename T::value_type;
    const std::size_t start = out.size();
    const auto element_type = static_cast<std::int32_t>(type_of<Element>().scalar);
    // Length, dimensions, flags, element type, size, lower bound.
    for (const std::int32_t word : {0, 1, 0, element_type, static_cast<std::int32_t>(value.size()), 1}) {
      append_big_endian(out, word);
    }
    for (const Element& element : value) append_field(out, element);
    close_field(out, start);
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    append_field(out, std::int64_t{(value - kEpoch).count()});
  } else if constexpr (std::is_same_v<T, Bytes>) {
    append_field(out, value.data);
  } else if constexpr (std::is_arithmetic_v<T>) {
    append_big_endian(out, std::int32_t{sizeof value});
    append_big_endian(out, value);
  } else {
    const std::string_view text = value;
    append_big_endian(out, static_cast<std::int32_t>(text.size()));
    out.append(text);
  }
}

// One value of a result; it views the Rows that it came from. Integers and floats of any width convert.
// Reading NULL into anything but an optional, or as another kind of type, throws Error.
class Field {
 public:
  Field(TypeId type, const char* data, int size) : type_(type), data_(data), size_(size) {}

  bool is_null() const { return size_ < 0; }

  template <class T>
  T as() const {
    if constexpr (kIsOptional<T>) {
      return is_null() ? T{} : T{as<typename T::value_type>()};
    } else if constexpr (kIsArray<T>) {
      T values;
      const std::vector<Field> fields = elements();
      values.reserve(fields.size());
      for (const Field& field : fields) values.push_back(field.as<typename T::value_type>());
      return values;
    } else if constexpr (std::is_same_v<T, bool>) {
      return boolean();
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(integer());
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(real());
    } else if constexpr (std::is_same_v<T, Timestamp>) {
      return timestamp();
    } else {
      return T{text()};
    }
  }

 private:
  bool boolean() const;
  std::int64_t integer() const;
  double real() const;
  Timestamp timestamp() const;
  std::string_view text() const;  // also of bytea, json and jsonb
  std::vector<Field> elements() const;
  [[noreturn]] void refuse(const char* wanted) const;

  TypeId type_;
  const char* data_;
  int size_;
};

// The arguments of one statement, encoded.
class Parameters {
 public:
  template <class... T>
  explicit Parameters(const T&... values) {
    (add(values), ...);
  }

  // For SQL that is put together at run time. Returns the parameter's number, from 1.
  template <class T>
  std::size_t add(const T& value) {
    types_.push_back(type_of<T>().scalar);
    append_field(fields_, value);
    return types_.size();
  }

  const std::vector<TypeId>& types() const { return types_; }
  const std::string& fields() const { return fields_; }

 private:
  std::vector<TypeId> types_;
  std::string fields_;
};

}  // namespace convwatch::server::db
