#include "protocol/fields/outputs.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "protocol/fields/unknown.h"
#include "protocol/text.h"

namespace convwatch {
namespace {

constexpr std::string_view kField = "outputs";

std::optional<OutputReport> read_output(const nlohmann::json& json) {
  const auto name = json.find("name");
  const auto error = json.find("error");
  const auto status = json.find("status");
  if (name == json.end() || !name->is_string() || status == json.end() || !status->is_string() ||
      error == json.end() || !(error->is_number() || error->is_null()))
    return std::nullopt;
  const auto known = find_enum<Status>(status->get_ref<const std::string&>());
  if (!known) return std::nullopt;
  OutputReport output{name->get<std::string>(),
                      error->is_null() ? std::numeric_limits<double>::infinity() : error->get<double>(),
                      *known};
  if (const auto scale = json.find("scale"); scale != json.end() && scale->is_number())
    output.scale = scale->get<double>();
  return output;
}

}  // namespace

std::vector<OutputReport> outputs_of(const Result& result) {
  const std::string_view text = field_json(result.unknown, kField);
  if (text.empty()) return {};
  const auto list = nlohmann::json::parse(text, nullptr, false);
  if (!list.is_array()) return {};
  std::vector<OutputReport> outputs;
  for (const nlohmann::json& json : list) {
    std::optional<OutputReport> output = read_output(json);
    if (!output) return {};
    outputs.push_back(std::move(*output));
  }
  return outputs;
}

void set_outputs(Result& result, std::span<const OutputReport> outputs) {
  std::string json;
  for (const OutputReport& output : outputs) {
    append_json_string(json.append(json.empty() ? "[" : ",").append(R"({"name":)"), output.name);
    append_json_number(json.append(R"(,"error":)"), output.error);
    append_json_string(json.append(R"(,"status":)"), name_of(output.status));
    if (output.scale) append_json_number(json.append(R"(,"scale":)"), *output.scale);
    json += '}';
  }
  if (!json.empty()) json += ']';
  set_field_json(result.unknown, kField, std::move(json));
}

}  // namespace convwatch
