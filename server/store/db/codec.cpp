#include "server/store/db/codec.h"

#include "server/store/db/error.h"

namespace convwatch::server::db {
namespace {

constexpr TypeId kName = 19;
constexpr TypeId kJson = 114;
constexpr TypeId kVarchar = 1043;
constexpr TypeId kJsonb = 3802;
constexpr TypeId kFirstUserType = 16384;  // an enum's binary form is its label

template <class T>
constexpr TypeId kId = type_of<T>().scalar;

template <class... T>
constexpr bool is_array_of(TypeId type) {
  return ((type == type_of<T>().array) || ...);
}

}  // namespace

void close_field(std::string& out, std::size_t start) {
  std::string length;
  append_big_endian(length, static_cast<std::int32_t>(out.size() - start - sizeof(std::int32_t)));
  length.copy(out.data() + start, length.size());
}

void Field::refuse(const char* wanted) const {
  const std::string found = is_null() ? "NULL" : "a value of type " + std::to_string(type_);
  throw Error("cannot read " + found + " as " + wanted);
}

bool Field::boolean() const {
  if (is_null() || type_ != kId<bool>) refuse("a boolean");
  return *data_ != 0;
}

std::int64_t Field::integer() const {
  if (!is_null()) {
    if (type_ == kId<std::int16_t>) return read_big_endian<std::int16_t>(data_);
    if (type_ == kId<std::int32_t>) return read_big_endian<std::int32_t>(data_);
    if (type_ == kId<std::int64_t>) return read_big_endian<std::int64_t>(data_);
  }
  refuse("an integer");
}

double Field::real() const {
  if (!is_null()) {
    if (type_ == kId<float>) return read_big_endian<float>(data_);
    if (type_ == kId<double>) return read_big_endian<double>(data_);
  }
  refuse("a floating-point number");
}

Timestamp Field::timestamp() const {
  if (is_null() || type_ != kId<Timestamp>) refuse("a timestamp");
  return kEpoch + std::chrono::microseconds(read_big_endian<std::int64_t>(data_));
}

std::string_view Field::text() const {
  if (!is_null()) {
    const std::string_view bytes(data_, size_);
    if (type_ == kId<std::string> || type_ == kId<Bytes> || type_ == kName || type_ == kJson ||
        type_ == kVarchar || type_ >= kFirstUserType) {
      return bytes;
    }
    if (type_ == kJsonb) return bytes.substr(1);  // after a version byte
  }
  refuse("text");
}

std::vector<Field> Field::elements() const {
  const bool known = is_array_of<bool, Bytes, std::int16_t, std::int32_t, std::int64_t, float, double,
                                 Timestamp, std::string>(type_);
  if (is_null() || !known) refuse("an array");
  const char* position = data_;
  const auto word = [&position] {
    position += sizeof(std::int32_t);
    return read_big_endian<std::int32_t>(position - sizeof(std::int32_t));
  };
  const int dimensions = word();
  if (dimensions == 0) return {};
  if (dimensions != 1) refuse("an array of one dimension");
  word();  // flags
  const auto element_type = static_cast<TypeId>(word());
  const int count = word();
  word();  // lower bound
  std::vector<Field> fields;
  fields.reserve(count);
  for (int i = 0; i < count; ++i) {
    const int size = word();
    fields.emplace_back(element_type, position, size);
    if (size > 0) position += size;
  }
  return fields;
}

}  // namespace convwatch::server::db
