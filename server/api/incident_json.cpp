#include "server/api/incident_json.h"

#include "protocol/fields/outputs.h"
#include "server/api/facts_json.h"
#include "server/api/finding_json.h"
#include "server/api/kernel_json.h"
#include "server/api/run_json.h"
#include "server/detect/present.h"
#include "server/explain/reproduce.h"
#include "server/explain/sentences.h"
#include "server/store/incidents/incident_evidence.h"
#include "server/store/incidents/other_targets.h"
#include "server/tracking/incidents/incidents.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kDetailedFindings = 200;

bool names_other_targets(const IncidentRecord& incident) {
  return incident.kind == FindingKind::wrong_result && incident.state != FindingState::fixed;
}

void write_fields(JsonWriter& json, const IncidentRecord& incident, std::span<const OtherTarget> others,
                  std::span<const Twin> twins) {
  json.field("id", incident.id).field("target", incident.target).field("suite", incident.suite);
  json.field("branch", incident.branch).field("kind", incident.kind).field("cause", incident.cause);
  json.field("state", incident.state).field("confidence", incident.confidence);
  json.field("summary",
             names_other_targets(incident) ? with_other_targets(incident.summary, others) : incident.summary);
  json.field("cost_ms", incident.cost_ms).field("finding_count", incident.finding_count);
  json.key("suites").begin_array();
  for (const SuiteCost& each : incident.suites)
    json.begin_object().field("suite", each.suite).field("cost_ms", each.cost_ms).end_object();
  json.end_array().key("twins").begin_array();
  for (const Twin& twin : twins) {
    json.begin_object().field("id", twin.id).field("target", twin.target).field("suite", twin.suite);
    json.field("state", twin.state).field("confidence", twin.confidence).field("cost_ms", twin.cost_ms);
    json.end_object();
  }
  json.end_array();
  json.field("last_good", incident.last_good)
      .field("first_bad", incident.first_bad)
      .field("date", incident.date);
  if (incident.fixed_in) json.field("fixed_in", incident.fixed_in).field("fixed_date", incident.fixed_date);
  if (incident.former_cost_ms) json.field("former_cost_ms", incident.former_cost_ms);
  if (!incident.note.empty()) json.field("note", incident.note);
  if (!incident.ticket.empty()) json.field("ticket", incident.ticket);
  if (incident.withdrawn) json.field("withdrawn", true);
}

void write_changes(JsonWriter& json, const Explanation& explanation) {
  if (const auto& range = explanation.commit_range) {
    json.key("commit_range").begin_object().field("from", range->from).field("to", range->to);
    if (!range->url.empty()) json.field("url", range->url);
    json.end_object();
  }
  json.key("solver_transitions").begin_array();
  for (const SolverTransition& transition : explanation.solver_transitions) {
    write_solver(json.begin_object().key("from"), transition.from);
    write_solver(json.key("to"), transition.to);
    json.field("layers", transition.layers).end_object();
  }
  json.end_array().key("environment_changes").begin_array();
  for (const EnvironmentChange& change : explanation.environment_changes) {
    json.begin_object()
        .field("name", change.name)
        .field("before", change.before)
        .field("after", change.after)
        .end_object();
  }
  json.end_array();
}

// An incident's explanation, and the runs that it compares.
struct Explained {
  std::optional<std::string> last_good_run;
  std::optional<std::string> first_bad_run;
  Explanation explanation;
};

Explained explain_incident(db::Connection& db, std::int64_t incident) {
  std::optional<IncidentFacts> facts = read_incident_facts(db, incident);
  if (!facts) return {};
  Explained explained{.first_bad_run = facts->first_bad.id};
  if (facts->last_good) explained.last_good_run = facts->last_good->id;
  explained.explanation = explain(std::move(*facts));
  return explained;
}

void write_explanation(JsonWriter& json, const Explained& explained, std::span<const OtherTarget> others) {
  json.begin_object()
      .field("last_good_run", explained.last_good_run)
      .field("first_bad_run", explained.first_bad_run);
  const Explanation& explanation = explained.explanation;
  write_changes(json, explanation);
  write_kernel_changes(json.key("kernel_changes"), explanation.kernels);
  json.field("traits", explanation.contrast.all_traits())
      .field("notes", explanation.notes)
      .key("other_targets")
      .begin_array();
  for (const OtherTarget& other : others) {
    json.begin_object().field("target", other.name).field("affected", other.affected);
    if (other.incident) json.field("incident", other.incident);
    json.end_object();
  }
  json.end_array().end_object();
}

void write_outputs(JsonWriter& json, const std::vector<OutputReport>& outputs) {
  if (outputs.empty()) return;
  json.key("outputs").begin_array();
  for (const auto& [name, error, status, scale] : outputs) {
    json.begin_object().field("name", name).field("error", error).field("status", status);
    if (scale) json.field("scale", scale);
    json.end_object();
  }
  json.end_array();
}

void write_control(JsonWriter& json, const ControlSummary& summary) {
  const Control& control = summary.control;
  json.begin_object().field("outcome", summary.outcome).field("layers", summary.layers);
  json.field("problem", summary.problem).field("ratio", control.layer.ratio);
  json.key("interval").begin_array().value(control.layer.low).value(control.layer.high).end_array();
  if (control.base_ms > 0)
    json.field("base_ms", control.base_ms).field("head_ms", control.base_ms * control.layer.ratio);
  json.field("pairs", control.pairs).field("library", control.library).end_object();
}

void write_findings(JsonWriter& json, db::Connection& db, std::int64_t incident, ProblemList& problems) {
  const std::vector<FindingRecord> records = costliest_findings(db, incident, kDetailedFindings);
  std::vector<std::int64_t> ids;
  ids.reserve(records.size());
  for (const FindingRecord& record : records) ids.push_back(record.id);
  const std::vector<TellingResult> results = read_telling_results(db, ids);
  json.begin_array();
  for (std::size_t i = 0; i < records.size(); ++i) {
    write_finding_fields(json.begin_object(), records[i]);
    problems.add(records[i].problem);
    const auto& [result, library] = results[i];
    const Commands commands = commands_for(as_it_stands(records[i].finding), library, result);
    if (!commands.reproduce.empty()) json.field("reproduce", commands.reproduce);
    if (!commands.driver.empty()) json.field("driver_command", commands.driver);
    if (!result.detail.empty()) json.field("detail", result.detail);
    write_outputs(json, outputs_of(result));
    json.end_object();
  }
  json.end_array();
}

void write_log(JsonWriter& json, const std::vector<TriageEntry>& log) {
  json.begin_array();
  for (const auto& [at, author, triage] : log) {
    json.begin_object().field("at", at).field("by", author);
    if (triage.state) json.field("state", triage.state);
    if (triage.note) json.field("note", triage.note);
    if (triage.ticket) json.field("ticket", triage.ticket);
    json.end_object();
  }
  json.end_array();
}

}  // namespace

void write_incidents(JsonWriter& json, db::Connection& db, const Caller& caller,
                     std::vector<IncidentRecord> incidents) {
  refresh_summaries(db, incidents);
  std::vector<std::int64_t> ids;
  std::vector<std::int64_t> wrong;
  for (const IncidentRecord& incident : incidents) {
    ids.push_back(incident.id);
    if (names_other_targets(incident)) wrong.push_back(incident.id);
  }
  auto others = read_numerics_elsewhere(db, wrong, caller.like_patterns());
  auto twins = read_twins(db, ids, caller.like_patterns());
  for (const IncidentRecord& incident : incidents) {
    write_fields(json.begin_object(), incident, others[incident.id], twins[incident.id]);
    json.end_object();
  }
}

std::string write_incident_detail(JsonWriter& json, db::Connection& db, const Request& request,
                                  IncidentRecord incident) {
  const Explained explained = explain_incident(db, incident.id);
  if (incident.stale && explained.first_bad_run) incident.summary = explained.explanation.summary;
  const std::vector<std::string> visible = request.caller.like_patterns();
  const std::vector<OtherTarget> others =
      incident.cause == Cause::numerics ? read_numerics_elsewhere(db, {&incident.id, 1}, visible)[incident.id]
                                        : read_change_elsewhere(db, incident.id, visible);
  const std::vector<TriageEntry> log = read_triage_log(db, incident.id);
  const std::vector<Twin> twins = read_twins(db, {&incident.id, 1}, visible)[incident.id];
  ProblemList problems(request);
  write_fields(json.begin_object(), incident, others, twins);
  write_explanation(json.key("explanation"), explained, others);
  if (const auto& control = explained.explanation.control) write_control(json.key("control"), *control);
  write_findings(json.key("findings"), db, incident.id, problems);
  write_log(json.key("log"), log);
  problems.write(json).end_object();
  return version_of(incident, log.size(), twins);
}

}  // namespace convwatch::server
