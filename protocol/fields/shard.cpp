#include "protocol/fields/shard.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "protocol/fields/unknown.h"

namespace convwatch {
namespace {

constexpr std::string_view kField = "shard";

}  // namespace

std::optional<Shard> Shard::of(std::int64_t index, std::int64_t count) {
  if (count < 1 || count > kMost || index < 0 || index > count) return std::nullopt;
  return Shard{static_cast<std::int32_t>(index % count), static_cast<std::int32_t>(count)};
}

std::string Shard::name() const {
  return fmt::format("{}/{}", index, count);
}

std::optional<Shard> shard_of(const Run& run) {
  const std::string_view text = field_json(run.unknown, kField);
  if (!run.partial || text.empty()) return std::nullopt;
  auto value = nlohmann::json::parse(text, nullptr, false);
  if (!value.is_object() || !value["index"].is_number_integer() || !value["count"].is_number_integer())
    return std::nullopt;
  return Shard::of(value["index"].get<std::int64_t>(), value["count"].get<std::int64_t>());
}

void add_shard(Run& run, const Shard& shard) {
  run.partial = true;
  run.unknown.emplace_back(kField, fmt::format(R"({{"index":{},"count":{}}})", shard.index, shard.count));
}

}  // namespace convwatch
