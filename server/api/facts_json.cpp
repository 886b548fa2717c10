#include "server/api/facts_json.h"

#include "protocol/ops/facts.h"
#include "server/detect/step_series.h"

namespace convwatch::server {
namespace {

ProblemFacts facts_of_series(const std::string& key) {
  if (!is_step_key(key)) return facts_of(key);
  return {.operation = "step", .label = "training step of " + key.substr(kStepPrefix.size())};
}

template <std::size_t N, class T>
void write_if_known(JsonWriter& json, const char (&name)[N], const std::optional<T>& value) {
  if (value) json.field(name, *value);
}

}  // namespace

JsonWriter& ProblemList::write(JsonWriter& json) const {
  if (!wanted_) return json;
  json.key("problems").begin_object();
  for (const std::string& key : keys_) {
    const ProblemFacts facts = facts_of_series(key);
    json.key(key).begin_object().field("operation", facts.operation).field("label", facts.label);
    write_if_known(json, "direction", facts.direction);
    write_if_known(json, "dtype", facts.dtype);
    write_if_known(json, "layout", facts.layout);
    write_if_known(json, "batch", facts.batch);
    write_if_known(json, "flops", facts.flops);
    write_if_known(json, "largest_tensor_bytes", facts.largest_tensor_bytes);
    if (!facts.values.empty()) {
      json.key("values").begin_object();
      for (const NamedValue& each : facts.values) json.key(each.name).value(each.value);
      json.end_object();
    }
    json.end_object();
  }
  return json.end_object();
}

}  // namespace convwatch::server
