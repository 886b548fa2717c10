#include "protocol/fields/origin.h"

#include <nlohmann/json.hpp>

#include "protocol/text.h"

namespace convwatch {
namespace {

constexpr std::array kFields{std::pair{"device_id", &Origin::device_id},
                             std::pair{"shared_id", &Origin::shared_id}};

}  // namespace

Origin origin_of(const Result& result) {
  Origin origin;
  for (const auto& [name, json] : result.unknown) {
    for (const auto& [field, member] : kFields) {
      if (name != field) continue;
      const auto value = nlohmann::json::parse(json, nullptr, false);
      if (value.is_string()) value.get_to(origin.*member);
    }
  }
  return origin;
}

void add_origin(Result& result, const Origin& origin) {
  for (const auto& [field, member] : kFields) {
    if (!(origin.*member).empty())
      append_json_string(result.unknown.emplace_back(field, "").second, origin.*member);
  }
}

}  // namespace convwatch
