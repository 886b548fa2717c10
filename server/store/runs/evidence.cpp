#include "server/store/runs/evidence.h"

#include "protocol/run_json.h"
#include "server/store/columns.h"

namespace convwatch::server {
namespace {

StoredRun read_run(Columns& columns) {
  StoredRun run;
  columns.into(run.id, run.suite, run.partial, run.has_candidates);
  run.device = device_tag(columns.next<std::string_view>());
  return run;
}

void read_measurement(Columns& columns, const Dictionary& dictionary, Measurement& measurement) {
  measurement.status = columns.status();
  measurement.solver = dictionary.solver(columns.next<std::optional<Id>>());
  measurement.error = columns.error();
  columns.samples(measurement.time_ms);
}

}  // namespace

std::string_view device_id_of(const Run& run) {
  const auto found = run.environment.find("device_id");
  return found == run.environment.end() ? std::string_view() : found->second;
}

StringMap read_conditions(Columns& columns) {
  auto rest = columns.next<std::optional<std::string>>();
  return rest ? parse_result(std::move(*rest)).conditions : StringMap{};
}

RunEvidence evidence_of(Id run_id, Id suite, const Run& run, const InternedResults& interned) {
  RunEvidence evidence{.run = run_id, .suite = suite, .partial = run.partial};
  const std::uint32_t device = device_tag(device_id_of(run));
  evidence.sightings.reserve(run.results.size());
  for (std::size_t i = 0; i < run.results.size(); ++i) {
    evidence.sightings.push_back(
        {interned.results[i].slot, interned.results[i].layer, observe(run.results[i], device)});
  }
  return evidence;
}

RunEvidence read_evidence(db::Connection& db, const Dictionary& dictionary, const StoredRun& run) {
  const db::Rows results = db.query(
      "SELECT position, series, layer, status, solver, metric, error, samples, rest FROM results"
      " WHERE run = $1 ORDER BY position",
      run.id);
  std::optional<db::Rows> candidates;
  if (run.has_candidates) {
    candidates = db.query(
        "SELECT position, status, solver, metric, error, samples FROM candidates"
        " WHERE run = $1 ORDER BY position, rank",
        run.id);
  }
  RunEvidence evidence{.run = run.id, .suite = run.suite, .partial = run.partial};
  evidence.sightings.reserve(results.size());
  Result result;
  std::size_t next = 0;  // of the candidates
  for (const db::Row& row : results) {
    const auto [position, series, layer] = row.as<std::int32_t, Id, Id>();
    Columns columns(row, 3);
    read_measurement(columns, dictionary, result);
    result.conditions = read_conditions(columns);
    result.candidates.clear();
    while (candidates && next < candidates->size() && (*candidates)[next].get<std::int32_t>(0) == position) {
      Columns candidate((*candidates)[next++], 1);
      read_measurement(candidate, dictionary, result.candidates.emplace_back());
    }
    evidence.sightings.push_back({dictionary.slot_of(series), layer, observe(result, run.device)});
  }
  return evidence;
}

std::vector<StoredBuild> builds_from(db::Connection& db, Id target, const BuildKey& first) {
  constexpr std::string_view kRuns = R"(
    SELECT r.build, r.build_date, r.build_label, r.id, r.suite, r.partial, r.candidate_count > 0, r.device_id
    FROM runs r
    WHERE r.target = $1 AND r.build_date >= $2 AND (r.build_date, r.build_label) >= ($2, $3)
      AND r.build IS NOT NULL AND NOT r.excluded
    ORDER BY r.build_date, r.build_label, r.partial, (SELECT name FROM suites WHERE id = r.suite), r.uid)";
  std::vector<StoredBuild> builds;
  for (const db::Row& row : db.query(kRuns, target, first.date, first.label)) {
    Columns columns(row);
    BuildKey key;
    columns.into(key.id, key.date, key.label);
    if (builds.empty() || builds.back().key != key) builds.push_back({.key = std::move(key)});
    builds.back().runs.push_back(read_run(columns));
  }
  return builds;
}

std::vector<StoredRun> branch_runs(db::Connection& db, Id target, std::string_view branch,
                                   const Build& build) {
  constexpr std::string_view kRuns = R"(
    SELECT id, suite, partial, candidate_count > 0, device_id FROM runs
    WHERE target = $1 AND branch = $2 AND build_date = $3 AND build_label = $4 AND NOT excluded
    ORDER BY partial, id)";
  std::vector<StoredRun> runs;
  for (const db::Row& row : db.query(kRuns, target, branch, build.date, build.label)) {
    Columns columns(row);
    runs.push_back(read_run(columns));
  }
  return runs;
}

}  // namespace convwatch::server
