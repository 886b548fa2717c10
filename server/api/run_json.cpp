#include "server/api/run_json.h"

namespace convwatch::server {
namespace {

void write_build(JsonWriter& json, const Build& build) {
  json.begin_object().field("label", build.label).field("date", build.date);
  if (!build.commit.empty()) json.field("commit", build.commit);
  if (!build.repository.empty()) json.field("repository", build.repository);
  if (!build.base.empty()) json.field("base", build.base);
  json.end_object();
}

}  // namespace

void write_solver(JsonWriter& json, const Solver& solver) {
  json.begin_object().field("id", solver.id);
  if (!solver.name.empty()) json.field("name", solver.name);
  if (!solver.config.empty()) json.field("config", solver.config);
  json.end_object();
}

void write_reading_fields(JsonWriter& json, Status status, std::optional<double> time_ms,
                          const Solver& solver, const std::optional<NumericalError>& error) {
  json.field("status", status).field("time_ms", time_ms).key("solver");
  if (solver == Solver{}) {
    json.value(nullptr);
  } else {
    write_solver(json, solver);
  }
  json.key("error");
  error ? json.begin_object().field("metric", error->metric).field("value", error->value).end_object()
        : json.value(nullptr);
}

void write_reading(JsonWriter& json, const ResultSummary* result) {
  if (result == nullptr) {
    json.value(nullptr);
    return;
  }
  write_reading_fields(json.begin_object(), result->status, result->time_ms, result->solver, result->error);
  json.end_object();
}

void write_shards(JsonWriter& json, std::string_view name, const std::vector<Shard>& shards) {
  if (shards.empty()) return;
  json.key(name).begin_array();
  for (const Shard& shard : shards) json.value(shard.name());
  json.end_array();
}

void write_standing(JsonWriter& json, std::size_t standing, const RunBaseline& baseline,
                    std::size_t results) {
  json.field("standing", standing).key("baseline").begin_object().field("build", baseline.build);
  if (baseline.build && baseline.branch != kMainBranch) json.field("branch", baseline.branch);
  json.field("compared", baseline.compared).field("results", results).end_object();
}

void write_run_fields(JsonWriter& json, const AssessedRun& run) {
  json.field("id", run.uid).field("target", run.target).field("suite", run.suite).field("branch", run.branch);
  write_build(json.field("partial", run.partial).key("build"), run.build);
  json.field("received", run.received).field("excluded", run.excluded).field("verdict", run.verdict);
  json.field("tracked", run.tracked);
  if (run.base_unknown) json.field("base_unknown", true);
  if (run.retest) json.field("retest", true);
  write_standing(json, run.standing.size(), *run.baseline, static_cast<std::size_t>(run.result_count));
  json.key("statuses").begin_object();
  for (std::size_t status = 0; status < run.status_counts.size(); ++status) {
    if (run.status_counts[status] > 0)
      json.key(name_of(static_cast<Status>(status))).value(run.status_counts[status]);
  }
  json.end_object().field("total_ms", run.total_ms);
  if (!run.pick_ratio) return;
  json.key("pick")
      .begin_object()
      .field("ratio", run.pick_ratio)
      .field("problems", run.pick_problems)
      .field("wrong_candidates", run.pick_wrong_candidates)
      .end_object();
}

}  // namespace convwatch::server
