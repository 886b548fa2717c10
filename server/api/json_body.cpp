#include "server/api/json_body.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch::server {
namespace {

std::string text_of(const nlohmann::json& value, const std::string& field) {
  if (!value.is_string()) throw InputError(field + ": expected text");
  return value.get<std::string>();
}

}  // namespace

JsonBody::JsonBody(const std::string& body, std::initializer_list<std::string_view> fields)
    : json_(std::make_unique<nlohmann::json>(nlohmann::json::parse(body, nullptr, false))) {
  if (!json_->is_object())
    throw InputError(fmt::format("body: expected a JSON object with {}", fmt::join(fields, ", ")));
  for (const auto& item : json_->items()) {
    if (std::ranges::find(fields, item.key()) == fields.end())
      throw InputError(
          fmt::format("{} is not a field here, only {}", excerpt(item.key()), fmt::join(fields, ", ")));
  }
}

JsonBody::~JsonBody() = default;

const nlohmann::json* JsonBody::find(const std::string& field) const {
  const auto found = json_->find(field);
  return found == json_->end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> JsonBody::text(const std::string& field, std::size_t max_bytes) const {
  const nlohmann::json* value = find(field);
  if (value == nullptr) return std::nullopt;
  std::string text = text_of(*value, field);
  if (text.size() > max_bytes) throw InputError(fmt::format("{}: is longer than {} bytes", field, max_bytes));
  if (text.find('\0') != std::string::npos) throw InputError(field + ": holds a NUL character");
  return text;
}

std::optional<double> JsonBody::number(const std::string& field, double least, double most) const {
  const nlohmann::json* value = find(field);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number() || value->get<double>() < least || value->get<double>() > most)
    throw InputError(fmt::format("{}: expected a number from {} to {}", field, least, most));
  return value->get<double>();
}

std::vector<std::string> JsonBody::texts(const std::string& field) const {
  const nlohmann::json values = json_->value(field, nlohmann::json::array());
  if (!values.is_array()) throw InputError(field + ": expected an array");
  std::vector<std::string> list;
  for (const nlohmann::json& value : values) list.push_back(text_of(value, field));
  return list;
}

bool JsonBody::has(const std::string& field) const {
  return json_->contains(field);
}

bool JsonBody::flag(const std::string& field) const {
  const nlohmann::json* value = find(field);
  if (value == nullptr || !value->is_boolean()) throw InputError(field + ": must be true or false");
  return value->get<bool>();
}

}  // namespace convwatch::server
