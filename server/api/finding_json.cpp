#include "server/api/finding_json.h"

#include "server/api/run_json.h"
#include "server/detect/present.h"
#include "server/explain/sentences.h"

namespace convwatch::server {
namespace {

void write_snapshot(JsonWriter& json, const Snapshot& snapshot) {
  if (!snapshot.status) {
    json.value(nullptr);
    return;
  }
  write_reading_fields(json.begin_object(), *snapshot.status, snapshot.time_ms, snapshot.solver,
                       snapshot.error);
  json.end_object();
}

}  // namespace

void write_finding_fields(JsonWriter& json, const FindingRecord& record) {
  const Finding finding = as_it_stands(record.finding);
  json.field("id", record.id).field("incident", record.incident).field("target", record.target);
  json.field("branch", record.branch)
      .field("kind", finding.kind)
      .field("problem", record.problem)
      .field("layer", record.layer);
  json.field("count", record.count).field("state", record.state).field("confidence", finding.confidence());
  if (finding.kind == FindingKind::slowdown || finding.kind == FindingKind::broad_slowdown)
    json.field("onset", finding.onset);
  json.field("summary", finding_sentence(finding, record.layer, record.problem));
  json.field("ratio", finding.ratio).field("cost_ms", cost_ms(finding, record.count));
  json.field("last_good", record.last_good).field("first_bad", record.first_bad);
  json.field("first_bad_date", record.first_bad_date);
  write_snapshot(json.key("before"), finding.before);
  write_snapshot(json.key("after"), finding.after);
  if (finding.now)
    write_snapshot(json.field("changed_in", record.now_since).key("first"), record.finding.after);
}

std::string finding_json(const FindingRecord& record) {
  JsonWriter json;
  write_finding_fields(json.begin_object(), record);
  return json.end_object().take();
}

}  // namespace convwatch::server
