#include "server/tracking/baseline_store.h"

#include "server/detect/detector.h"
#include "server/store/runs/evidence.h"
#include "server/store/settings/threshold_store.h"

namespace convwatch::server {
namespace {

// In the order in which a Fold takes them. Candidates have no bearing on the baseline.
constexpr std::string_view kResults = R"(
  SELECT r.build, x.run, r.partial, (SELECT name FROM layers WHERE id = x.layer), r.device_id, x.status,
         v.code, v.name, v.config, x.metric, x.error, x.samples, x.rest
  FROM results x
  CROSS JOIN LATERAL (SELECT * FROM runs WHERE id = x.run OFFSET 0) r
  LEFT JOIN LATERAL (SELECT code, name, config FROM solvers WHERE id = x.solver OFFSET 0) v ON true
  WHERE x.series = $1 AND r.build IS NOT NULL AND NOT r.excluded
  ORDER BY x.build_date, r.build_label, r.partial, (SELECT name FROM suites WHERE id = r.suite), r.uid)";

// The series' results in one build.
struct Sightings {
  Id build = 0;
  std::string layer;  // the name by which thresholds are looked up
  std::vector<Id> runs;
  std::vector<Observation> observations;
};

std::vector<Sightings> read_builds(db::Connection& db, Id series) {
  std::vector<Sightings> builds;
  Result result;
  for (const db::Row& row : db.query(kResults, series)) {
    const auto [build, run, partial, layer, device] =
        row.as<Id, Id, bool, std::string_view, std::string_view>();
    if (builds.empty() || builds.back().build != build) {
      const bool keeps_name = partial && !builds.empty();
      builds.push_back({.build = build, .layer = keeps_name ? builds.back().layer : std::string(layer)});
    }
    Columns columns(row, 5);
    result.status = columns.status();
    result.solver = columns.solver();
    result.error = columns.error();
    columns.samples(result.time_ms);
    result.conditions = read_conditions(columns);
    builds.back().runs.push_back(run);
    builds.back().observations.push_back(observe(result, device_tag(device)));
  }
  return builds;
}

std::vector<Decision> read_decisions(db::Connection& db, Id series) {
  std::vector<Decision> decisions;
  for (const db::Row& row : db.query("SELECT kind, first_bad, triage FROM findings"
                                     " WHERE series = $1 AND triage IN ('accepted', 'false_alarm')",
                                     series)) {
    const auto [kind, first_bad, triage] = row.as<std::string_view, BuildId, std::string_view>();
    decisions.push_back(
        {find_enum<FindingKind>(kind).value(), first_bad, find_enum<FindingState>(triage).value()});
  }
  return decisions;
}

}  // namespace

Baselines read_baselines(db::Connection& db, const std::string& target, const std::string& problem) {
  const db::Rows found = db.query(
      "SELECT id FROM series WHERE problem = $1 AND target = (SELECT id FROM targets WHERE name = $2)",
      problem, target);
  if (found.empty()) return {};
  const std::vector<Decision> decisions = read_decisions(db, found.value<Id>());
  const std::vector<ThresholdOverride> overrides = load_overrides(db);
  Baselines baselines;
  Detector detector;
  for (const Sightings& build : read_builds(db, found.value<Id>())) {
    if (baselines.next) {
      for (const Id run : build.runs) baselines.by_run.emplace(run, *baselines.next);
    }
    detector.step(build.build, build.observations, thresholds_for(overrides, target, build.layer, problem),
                  decisions);
    baselines.next = detector.baseline_ms(decisions);
  }
  return baselines;
}

}  // namespace convwatch::server
