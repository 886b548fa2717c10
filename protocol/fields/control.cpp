#include "protocol/fields/control.h"

#include <nlohmann/json.hpp>

#include "protocol/fields/unknown.h"
#include "protocol/text.h"

namespace convwatch {
namespace {

using nlohmann::json;

constexpr std::string_view kField = "control";

// Throws json::exception.
std::optional<PairedRatio> read_ratio(const json& object) {
  const json& interval = object.at("interval");
  const PairedRatio read{object.at("ratio").get<double>(), interval.at(0).get<double>(),
                         interval.at(1).get<double>()};
  const bool ordered = 0 < read.low && read.low <= read.ratio && read.ratio <= read.high;
  return ordered ? std::optional(read) : std::nullopt;
}

json ratio_json(const PairedRatio& paired) {
  return {{"ratio", paired.ratio}, {"interval", {paired.low, paired.high}}};
}

}  // namespace

std::optional<Control> control_of(const Result& result) {
  const std::string_view text = field_json(result.unknown, kField);
  if (text.empty()) return std::nullopt;
  try {
    const json object = json::parse(text);
    const std::optional<PairedRatio> layer = read_ratio(object);
    const auto base_ms = object.at("base_ms").get<double>();
    if (!layer || base_ms <= 0) return std::nullopt;
    const json pairs = object.value("pairs", json());
    return Control{.layer = *layer,
                   .step = object.contains("step") ? read_ratio(object["step"]) : std::nullopt,
                   .base_ms = base_ms,
                   .pairs = pairs.is_number_integer() ? pairs.get<std::int64_t>() : 0,
                   .library = clean_text(object.value("library", ""), run_limits::kTextBytes)};
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

void set_control(Result& result, const Control& control) {
  json object = ratio_json(control.layer);
  if (control.step) object["step"] = ratio_json(*control.step);
  object["base_ms"] = control.base_ms;
  object["pairs"] = control.pairs;
  object["library"] = clean_text(control.library, run_limits::kTextBytes);
  set_field_json(result.unknown, kField, object.dump());
}

}  // namespace convwatch
