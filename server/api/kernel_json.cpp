#include "server/api/kernel_json.h"

#include <algorithm>
#include <span>

namespace convwatch::server {
namespace {

constexpr std::size_t kMostChanges = 20;

void write_record(JsonWriter& json, const KernelRecord& record) {
  json.begin_object().key("kernels").raw(kernels_json(record.kernels));
  if (record.workspace_bytes) json.field("workspace_bytes", record.workspace_bytes);
  json.end_object();
}

}  // namespace

void write_kernel_changes(JsonWriter& json, const KernelComparison& comparison) {
  const std::span changes(comparison.changes);
  json.begin_array();
  for (const auto& [change, layers, gravest] : changes.first(std::min(changes.size(), kMostChanges))) {
    json.begin_object().field("change", change).field("same_solver", gravest.same_solver);
    json.field("layers", layers).field("problem", gravest.problem).field("layer", gravest.layer);
    write_record(json.key("before"), gravest.before);
    write_record(json.key("after"), gravest.after);
    json.end_object();
  }
  json.end_array();
}

}  // namespace convwatch::server
