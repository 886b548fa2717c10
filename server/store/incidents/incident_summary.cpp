#include "server/store/incidents/incident_summary.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "protocol/run_json.h"
#include "server/explain/explanation.h"
#include "server/store/columns.h"
#include "server/store/findings/finding_record.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kIncident = R"(
  SELECT i.cause, i.first_bad, i.suite,
    (SELECT b.id FROM findings f JOIN builds b ON b.id = f.last_good WHERE f.incident = i.id
     ORDER BY b.date DESC, b.label DESC LIMIT 1),
    (SELECT b.label FROM findings f LEFT JOIN builds b ON b.id = f.fixed_at WHERE f.incident = i.id
     ORDER BY b.date DESC NULLS FIRST, b.label DESC LIMIT 1)
  FROM incidents i WHERE i.id = $1)";

// The run that stands for a build: of the incident's suite and complete, where there is one.
constexpr std::string_view kRun = R"(
  SELECT r.id, r.uid, r.build_label, r.build_date, r.build_commit, r.build_repository,
    ARRAY(SELECT key FROM jsonb_each_text(d.environment) ORDER BY key),
    ARRAY(SELECT value FROM jsonb_each_text(d.environment) ORDER BY key)
  FROM (SELECT * FROM runs WHERE build = $1 AND NOT excluded
        ORDER BY suite = $2 DESC, partial, uid LIMIT 1) r
  JOIN run_details d ON d.run = r.id)";

constexpr std::string_view kCorrectResults = R"(
  SELECT x.series, x.time_ms, s.problem, coalesce(v.code, '')
  FROM results x JOIN series s ON s.id = x.series LEFT JOIN solvers v ON v.id = x.solver
  WHERE x.run = $1 AND x.status = 0)";

constexpr std::string_view kTimesOnceCorrect = R"(
  SELECT f.id, later.after_time_ms
  FROM findings f JOIN findings later ON later.series = f.series AND later.first_bad = f.fixed_at
  WHERE f.incident = $1 AND f.kind = 'wrong_result' AND (later.kind = 'corrected' OR later.onset = 'correction'))";

constexpr std::string_view kFirstBadResults = R"(
  SELECT x.rest, s.problem, c.head || coalesce(s.problem || c.tail, '')
  FROM unnest($1) WITH ORDINALITY wanted (id, place)
  LEFT JOIN findings f ON f.id = wanted.id
  LEFT JOIN series s ON s.id = f.series
  LEFT JOIN builds b ON b.id = f.first_bad
  LEFT JOIN LATERAL (
    SELECT x.rest, x.command FROM results x JOIN runs r ON r.id = x.run
    WHERE x.series = f.series AND x.build_date = b.date AND r.build = b.id AND NOT r.excluded
    ORDER BY x.status = f.after_status DESC, r.partial, r.uid LIMIT 1) x ON true
  LEFT JOIN commands c ON c.id = x.command
  ORDER BY wanted.place)";

// A result from before the incident says nothing about a change of speed, but does about correctness.
constexpr std::string_view kOtherTargets = R"(
  WITH ours AS (
    SELECT f.target, f.kind, s.problem, b.date, f.kind IN ('wrong_result', 'accuracy_loss') AS numerical
    FROM findings f JOIN series s ON s.id = f.series JOIN builds b ON b.id = f.first_bad
    WHERE f.incident = $1 ORDER BY s.problem LIMIT 200)
  SELECT t.name, count(theirs.id) > 0, min(theirs.incident)
  FROM ours
  JOIN series s ON s.problem = ours.problem AND s.target <> ours.target
  JOIN targets t ON t.id = s.target AND t.name LIKE ANY($2)
  LEFT JOIN LATERAL (
    SELECT f.id, f.incident FROM findings f
    JOIN builds began ON began.id = f.first_bad LEFT JOIN builds fixed ON fixed.id = f.fixed_at
    WHERE f.series = s.id AND (f.kind = ours.kind OR ours.numerical AND f.kind IN ('wrong_result', 'accuracy_loss'))
      AND f.state <> 'false_alarm'
      AND (f.fixed_at IS NULL OR f.confirmed_at IS NOT NULL AND fixed.date > ours.date)
      AND began.date <= ours.date + interval '7 days'
      AND (f.kind <> 'slowdown' OR began.date >= ours.date - interval '7 days')
    ORDER BY began.date DESC LIMIT 1) theirs ON true
  WHERE theirs.id IS NOT NULL OR EXISTS (
    SELECT FROM results x JOIN runs r ON r.id = x.run
    WHERE x.series = s.id AND x.status = 0 AND r.build IS NOT NULL AND NOT r.excluded
      AND x.build_date >= ours.date - CASE WHEN ours.numerical THEN interval '30 days' ELSE interval '12 hours' END)
  GROUP BY t.name ORDER BY 2 DESC, t.name LIMIT 100)";

struct StoredRun {
  std::int32_t id = 0;
  RunFacts facts;
};

std::optional<StoredRun> read_run(db::Connection& db, std::optional<std::int32_t> build,
                                  std::optional<std::int32_t> suite) {
  if (!build) return std::nullopt;
  const db::Rows rows = db.query(kRun, *build, suite);
  if (rows.empty()) return std::nullopt;
  StoredRun run;
  Build& of = run.facts.build;
  std::vector<std::string> names;
  std::vector<std::string> values;
  Columns(rows[0]).into(run.id, run.facts.id, of.label, of.date, of.commit, of.repository, names, values);
  for (std::size_t i = 0; i < names.size(); ++i) run.facts.environment[names[i]] = values[i];
  return run;
}

// `good_run` is needed only for the ratios.
std::vector<UnaffectedLayer> read_unaffected(db::Connection& db, std::int32_t build, std::int32_t bad_run,
                                             std::optional<std::int32_t> good_run) {
  auto affected =
      db.query(
            "SELECT ARRAY(SELECT series FROM findings WHERE first_bad = $1 AND incident IS NOT NULL "
            "AND (fixed_at IS NULL OR confirmed_at IS NOT NULL))",
            build)
          .value<std::vector<std::int32_t>>();
  std::ranges::sort(affected);
  std::unordered_map<std::int32_t, double> good_times;
  if (good_run) {
    for (const db::Row& row :
         db.query("SELECT series, time_ms FROM results WHERE run = $1 AND status = 0", *good_run)) {
      good_times.emplace(row.get<std::int32_t>(0), row.get<double>(1));
    }
  }
  std::vector<UnaffectedLayer> layers;
  for (const db::Row& row : db.query(kCorrectResults, bad_run)) {
    const auto [series, time_ms] = row.as<std::int32_t, double>();
    if (std::ranges::binary_search(affected, series)) continue;
    UnaffectedLayer& layer = layers.emplace_back();
    Columns(row, 2).into(layer.problem, layer.solver);
    if (const auto good = good_times.find(series); good != good_times.end())
      layer.ratio = time_ms / good->second;
  }
  return layers;
}

void add_numerical_facts(db::Connection& db, std::int64_t incident, const std::vector<std::int64_t>& findings,
                         std::vector<AffectedLayer>& layers) {
  const std::vector<Result> results = read_first_bad_results(db, findings);
  std::unordered_map<std::int64_t, double> once_correct;
  for (const db::Row& row : db.query(kTimesOnceCorrect, incident)) {
    once_correct.emplace(row.get<std::int64_t>(0), row.get<double>(1));
  }
  for (std::size_t i = 0; i < layers.size(); ++i) {
    layers[i].diagnosis = results[i].diagnosis;
    if (const auto time = once_correct.find(findings[i]); time != once_correct.end())
      layers[i].time_once_correct = time->second;
  }
}

// Those that most of a sample of the findings' first bad results report.
StringMap common_conditions(db::Connection& db, std::vector<std::int64_t> findings) {
  constexpr std::size_t kSample = 25;
  findings.resize(std::min(findings.size(), kSample));
  std::map<std::string, std::vector<std::string>> values;
  for (const Result& result : read_first_bad_results(db, findings)) {
    for (const auto& [name, value] : result.conditions) values[name].push_back(value);
  }
  StringMap conditions;
  for (const auto& [name, seen] : values) {
    if (2 * seen.size() > findings.size()) conditions[name] = seen.front();
  }
  return conditions;
}

}  // namespace

std::optional<IncidentFacts> read_incident_facts(db::Connection& db, std::int64_t incident) {
  IncidentFacts facts;
  std::vector<std::int64_t> ids;
  for (FindingRecord& record :
       select_findings(db, "WHERE f.incident = $1 ORDER BY s.problem, f.kind", db::Parameters(incident))) {
    ids.push_back(record.id);
    facts.first_bad.build.label = record.first_bad;
    facts.affected.push_back(
        {std::move(record.problem), std::move(record.layer), record.count, std::move(record.finding)});
  }
  if (ids.empty()) return std::nullopt;

  using OptionalId = std::optional<std::int32_t>;
  const auto [cause, bad_build, suite, good_build, fixed_in] =
      db.query(kIncident, incident)[0]
          .as<std::string, std::int32_t, OptionalId, OptionalId, std::optional<std::string>>();
  facts.cause = parse_enum<Cause>(cause, "cause");
  facts.fixed_in = fixed_in.value_or("");
  if (facts.cause == Cause::numerics) add_numerical_facts(db, incident, ids, facts.affected);
  if (facts.cause == Cause::slowdown) facts.conditions = common_conditions(db, ids);
  const auto good = read_run(db, good_build, suite);
  if (good) facts.last_good = good->facts;
  if (const auto bad = read_run(db, bad_build, suite)) {
    facts.first_bad = bad->facts;
    const bool wants_ratios = good && facts.cause == Cause::slowdown && ids.size() > 1;
    facts.unaffected =
        read_unaffected(db, bad_build, bad->id, wants_ratios ? OptionalId(good->id) : std::nullopt);
  }
  return facts;
}

void refresh_summaries(db::Connection& db, const std::vector<std::int64_t>& incidents) {
  for (const std::int64_t incident : incidents) {
    auto facts = read_incident_facts(db, incident);
    if (!facts) continue;
    const Explanation explanation = explain(std::move(*facts));
    db.query("UPDATE incidents SET summary = $2, cost_ms = $3 WHERE id = $1", incident, explanation.summary,
             explanation.cost_ms);
  }
}

std::vector<Result> read_first_bad_results(db::Connection& db, const std::vector<std::int64_t>& findings) {
  std::vector<Result> results;
  for (const db::Row& row : db.query(kFirstBadResults, findings)) {
    Columns columns(row);
    auto rest = columns.next<std::optional<std::string>>();
    Result& result = results.emplace_back(rest ? parse_result(std::move(*rest)) : Result{});
    result.problem = columns.text();
    result.reproduce = columns.text();
  }
  return results;
}

std::vector<OtherTarget> read_other_targets(db::Connection& db, std::int64_t incident,
                                            const std::vector<std::string>& visible) {
  std::vector<OtherTarget> others;
  for (const db::Row& row : db.query(kOtherTargets, incident, visible)) {
    OtherTarget& other = others.emplace_back();
    Columns(row).into(other.name, other.affected, other.incident);
  }
  return others;
}

}  // namespace convwatch::server
