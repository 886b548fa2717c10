#include "server/store/incidents/incident_evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "protocol/fields/origin.h"
#include "protocol/run_json.h"
#include "server/store/columns.h"
#include "server/store/findings/finding_record.h"
#include "server/store/incidents/control_evidence.h"
#include "server/store/incidents/finding_tier.h"
#include "server/store/incidents/kernel_evidence.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kMostLayers = 50'000;

// Those that a summary tells of, the gravest first; see settle_incidents(). The others are only counted.
constexpr std::string_view kTold = R"(
  WITH f AS (
    SELECT id, kind, after_time_ms - before_time_ms AS lost,
      {} AS tier
    FROM findings WHERE incident = $1),
  told AS (SELECT * FROM f WHERE tier = (SELECT min(tier) FROM f))
  SELECT array(SELECT id FROM told ORDER BY kind DESC, lost DESC NULLS LAST, id LIMIT $2), (SELECT count(*) FROM told),
    (SELECT count(*) FROM f WHERE tier = 2 AND kind <> 'broad_slowdown' AND (SELECT min(tier) FROM f) < 2))";

constexpr std::string_view kSuites = R"(
  SELECT c.suite, u.name, c.told_ms FROM incident_suites c JOIN suites u ON u.id = c.suite
  WHERE c.incident = $1 ORDER BY c.told_ms DESC, u.name)";

// As the suite lists the layer now or, for a fixed finding, last did.
constexpr std::string_view kCounts = R"(
  SELECT coalesce((SELECT count FROM layers WHERE series = f.series AND suite + 0 = $2
                   AND (holds_on(f.branch, listed, listed_on) OR f.fixed_at IS NOT NULL)
                   ORDER BY holds_on(f.branch, listed, listed_on) DESC, id DESC LIMIT 1), 0)
  FROM unnest($1) WITH ORDINALITY u (id, place)
  CROSS JOIN LATERAL (SELECT series, branch, fixed_at FROM findings WHERE id = u.id OFFSET 0) f ORDER BY u.place)";

constexpr std::string_view kIncident = R"(
  SELECT i.cause, i.first_bad, i.suite,
    (SELECT b.id FROM findings f JOIN builds b ON b.id = f.last_good WHERE f.incident = i.id
     ORDER BY b.date DESC, b.label DESC LIMIT 1),
    (SELECT b.label FROM findings f LEFT JOIN builds b ON b.id = f.fixed_at WHERE f.incident = i.id
     ORDER BY b.date DESC NULLS FIRST, b.label DESC LIMIT 1),
    (SELECT label FROM builds WHERE id = i.first_bad)
  FROM incidents i WHERE i.id = $1)";

// The run that stands for a build: of the incident's suite and complete, where there is one.
constexpr std::string_view kRun = R"(
  SELECT r.uid, r.build_label, r.build_date, r.build_commit, r.build_repository,
    ARRAY(SELECT key FROM jsonb_each_text(d.environment) ORDER BY key),
    ARRAY(SELECT value FROM jsonb_each_text(d.environment) ORDER BY key)
  FROM (SELECT * FROM runs WHERE build = $1 AND NOT excluded
        ORDER BY suite = $2 DESC, partial, uid LIMIT 1) r
  JOIN run_details d ON d.run = r.id)";

// Each series of some suites that was correct in a build, once, with its fastest time.
constexpr std::string_view kCorrectResults = R"(
  SELECT x.series, x.time_ms, (SELECT problem FROM series WHERE id = x.series),
    coalesce((SELECT code FROM solvers WHERE id = x.solver), '')
  FROM (SELECT DISTINCT ON (series) series, time_ms, solver FROM results
        WHERE run = ANY(array(SELECT id FROM runs WHERE build = $1 AND suite + 0 = ANY($2) AND NOT excluded))
          AND status = 0
        ORDER BY series, time_ms) x)";

constexpr std::string_view kCorrectTimes = R"(
  SELECT series + 0, min(time_ms) FROM results
  WHERE run = ANY(array(SELECT id FROM runs WHERE build = $1 AND suite + 0 = ANY($2) AND NOT excluded)) AND status = 0
  GROUP BY 1)";

constexpr std::string_view kAffectedSeries = R"(
  SELECT ARRAY(
    SELECT series FROM findings WHERE first_bad = $1 AND incident + 0 IS NOT NULL
      AND branch = (SELECT branch FROM incidents WHERE id = $2)
      AND (fixed_at IS NULL OR confirmed_at IS NOT NULL)
    UNION SELECT series FROM findings WHERE incident = $2 AND (fixed_at IS NULL OR confirmed_at IS NOT NULL)
    UNION SELECT series FROM findings WHERE id = ANY($3)
    ORDER BY 1))";

constexpr std::string_view kTimesOnceCorrect = R"(
  SELECT f.id, later.after_time_ms
  FROM findings f JOIN findings later ON later.series = f.series AND later.first_bad = f.fixed_at
    AND later.branch = f.branch
  WHERE f.incident = $1 AND f.kind = 'wrong_result' AND (later.kind = 'corrected' OR later.onset = 'correction'))";

constexpr std::string_view kTellingResults = R"(
  SELECT x.rest, s.problem, (SELECT head || coalesce(s.problem || tail, '') FROM commands WHERE id = x.command),
    (SELECT environment->>'library' FROM run_details WHERE run = x.run)
  FROM unnest($1) WITH ORDINALITY wanted (id, place)
  LEFT JOIN LATERAL (SELECT *, fixed_at IS NULL AND now_since IS NOT NULL AS moved FROM findings
                     WHERE id = wanted.id OFFSET 0) f ON true
  LEFT JOIN LATERAL (SELECT problem FROM series WHERE id = f.series OFFSET 0) s ON true
  LEFT JOIN LATERAL (SELECT id, date FROM builds WHERE id = CASE WHEN f.moved THEN f.now_since ELSE f.first_bad END
                     OFFSET 0) b ON true
  LEFT JOIN LATERAL (
    SELECT x.rest, x.command, x.run FROM results x CROSS JOIN LATERAL (SELECT * FROM runs WHERE id = x.run OFFSET 0) r
    WHERE x.series = f.series AND x.build_date >= b.date AND x.build_date < b.date + $2 * interval '1 hour'
      AND r.build = b.id AND NOT r.excluded
    ORDER BY x.status = CASE WHEN f.moved THEN f.now_status ELSE f.after_status END DESC,
             x.error IS NOT DISTINCT FROM CASE WHEN f.moved THEN f.now_error ELSE f.after_error END DESC,
             r.partial, r.uid
    LIMIT 1) x ON true
  ORDER BY wanted.place)";

std::optional<RunFacts> read_run(db::Connection& db, std::optional<Id> build, std::optional<Id> suite) {
  if (!build) return std::nullopt;
  const db::Rows rows = db.query(kRun, *build, suite);
  if (rows.empty()) return std::nullopt;
  RunFacts run;
  Build& of = run.build;
  std::vector<std::string> names;
  std::vector<std::string> values;
  Columns(rows[0]).into(run.id, of.label, of.date, of.commit, of.repository, names, values);
  for (std::size_t i = 0; i < names.size(); ++i) run.environment[names[i]] = values[i];
  return run;
}

// `affected` ascends. `good_build` is needed only for the ratios.
std::vector<UnaffectedLayer> read_unaffected(db::Connection& db, const std::vector<Id>& affected,
                                             const std::vector<Id>& suites, Id bad_build,
                                             std::optional<Id> good_build) {
  std::unordered_map<Id, double> good_times;
  if (good_build) {
    for (const db::Row& row : db.query(kCorrectTimes, *good_build, suites))
      good_times.emplace(row.get<Id>(0), row.get<double>(1));
  }
  std::vector<UnaffectedLayer> layers;
  for (const db::Row& row : db.query(kCorrectResults, bad_build, suites)) {
    const auto [series, time_ms] = row.as<Id, double>();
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
  const std::vector<TellingResult> results = read_telling_results(db, findings);
  std::unordered_map<std::int64_t, double> once_correct;
  for (const db::Row& row : db.query(kTimesOnceCorrect, incident)) {
    once_correct.emplace(row.get<std::int64_t>(0), row.get<double>(1));
  }
  for (std::size_t i = 0; i < layers.size(); ++i) {
    layers[i].diagnosis = results[i].result.diagnosis;
    layers[i].outputs = outputs_of(results[i].result);
    if (const auto time = once_correct.find(findings[i]); time != once_correct.end())
      layers[i].time_once_correct = time->second;
  }
}

// From a sample of the findings' results.
void add_circumstances(db::Connection& db, std::span<const std::int64_t> findings, IncidentFacts& facts) {
  constexpr std::size_t kSample = 25;
  const std::size_t sampled = std::min(findings.size(), kSample);
  std::map<std::string, std::vector<std::string>> values;
  std::set<std::string> cards;
  for (const TellingResult& telling : read_telling_results(db, findings.first(sampled))) {
    for (const auto& [name, value] : telling.result.conditions) values[name].push_back(value);
    cards.insert(origin_of(telling.result).device_id);
  }
  for (const auto& [name, seen] : values) {
    if (2 * seen.size() > sampled) facts.conditions[name] = seen.front();
  }
  if (cards.size() == 1) facts.card = *cards.begin();
}

}  // namespace

std::optional<IncidentFacts> read_incident_facts(db::Connection& db, std::int64_t incident) {
  IncidentFacts facts;
  std::vector<std::int64_t> ids;
  const db::Rows told = db.query(fmt::format(kTold, kFindingTier), incident, kMostLayers);
  Columns(told[0]).into(ids, facts.left_out, facts.recovered);
  if (ids.empty()) return std::nullopt;
  facts.left_out -= std::ssize(ids);

  using OptionalId = std::optional<Id>;
  const auto [cause, bad_build, suite, good_build, fixed_in, bad_label] =
      db.query(kIncident, incident)[0]
          .as<std::string, Id, OptionalId, OptionalId, std::optional<std::string>, std::string>();
  facts.cause = parse_enum<Cause>(cause, "cause");
  facts.fixed_in = fixed_in.value_or("");
  std::vector<Id> suites;
  for (const db::Row& row : db.query(kSuites, incident)) {
    suites.push_back(row.get<Id>(0));
    facts.suites.push_back({row.get<std::string>(1), row.get<double>(2)});
  }
  const db::Rows counts = db.query(kCounts, ids, suite);
  for (FindingRecord& record : findings_with_ids(db, ids)) {
    facts.affected.push_back({.problem = std::move(record.problem),
                              .layer = std::move(record.layer),
                              .count = counts[facts.affected.size()].get<std::int64_t>(0),
                              .finding = std::move(record.finding)});
  }
  // A reader without the target's lock or a snapshot may have seen the findings withdrawn meanwhile.
  if (facts.affected.size() != ids.size() || facts.suites.empty()) return std::nullopt;
  if (facts.cause == Cause::numerics) add_numerical_facts(db, incident, ids, facts.affected);
  if (facts.cause == Cause::slowdown) add_circumstances(db, ids, facts);
  add_controls(db, ids, facts.affected);
  facts.kernels = read_layer_kernels(db, ids);
  facts.last_good = read_run(db, good_build, suite);
  facts.first_bad = read_run(db, bad_build, suite).value_or(RunFacts{.build = {.label = bad_label}});
  if (facts.left_out > 0) return facts;
  const bool wants_ratios = facts.cause == Cause::slowdown && ids.size() > 1;
  facts.unaffected =
      read_unaffected(db, db.query(kAffectedSeries, bad_build, incident, ids).value<std::vector<Id>>(),
                      suites, bad_build, wants_ratios ? good_build : std::nullopt);
  return facts;
}

std::vector<TellingResult> read_telling_results(db::Connection& db, std::span<const std::int64_t> findings) {
  std::vector<TellingResult> results;
  for (const db::Row& row : db.query(kTellingResults, findings, static_cast<std::int32_t>(kNight.count()))) {
    Columns columns(row);
    auto rest = columns.next<std::optional<std::string>>();
    TellingResult& telling = results.emplace_back();
    if (rest) telling.result = parse_result(std::move(*rest));
    telling.result.problem = columns.text();
    telling.result.reproduce = columns.text();
    telling.library = columns.text();
  }
  return results;
}

}  // namespace convwatch::server
