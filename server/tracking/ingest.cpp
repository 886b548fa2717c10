#include "server/tracking/ingest.h"

#include <algorithm>

#include "protocol/comparison.h"
#include "protocol/statistics.h"
#include "server/store/runs/result_writer.h"
#include "server/store/runs/same_document.h"
#include "server/tracking/branch_judgement.h"

namespace convwatch::server {
namespace {

struct Target {
  Id id = 0;
  std::int64_t revision = 0;
};

struct NewRun {
  Id id = 0;
  Id suite = 0;
  std::optional<Id> build;
};

struct Totals {
  std::vector<std::int32_t> statuses = std::vector<std::int32_t>(names_of(Status{}).size());
  std::int32_t candidates = 0;
  double ms = 0;
  PickSummary picks;
};

Totals add_up(const Run& run) {
  Totals totals;
  for (const Result& result : run.results) {
    ++totals.statuses[static_cast<std::size_t>(result.status)];
    totals.candidates += static_cast<std::int32_t>(result.candidates.size());
    if (result.status == Status::ok) totals.ms += static_cast<double>(result.count) * median(result.time_ms);
  }
  if (totals.candidates > 0) totals.picks = summarize_picks(run.results);
  return totals;
}

Target lock_or_create_target(db::Connection& db, const std::string& name) {
  for (;;) {
    const db::Rows rows =
        db.query("SELECT id, revision FROM targets WHERE name = $1 FOR NO KEY UPDATE", name);
    if (!rows.empty()) return {rows[0].get<Id>(0), rows[0].get<std::int64_t>(1)};
    db.query("INSERT INTO targets (name) VALUES ($1) ON CONFLICT DO NOTHING", name);
  }
}

constexpr std::string_view kInsertRun = R"(
  INSERT INTO runs (uid, target, suite, build, branch, partial, build_date, build_label, build_commit,
                    build_repository, build_base, library_version, device_id, result_count, candidate_count,
                    status_counts, total_ms, pick_ratio, pick_problems, pick_wrong_candidates)
  VALUES ($1, $2, (SELECT id FROM suites WHERE target = $2 AND name = $3),
          (SELECT id FROM builds WHERE $4 = 'main' AND target = $2 AND date = $6 AND label = $7),
          $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)
  ON CONFLICT (uid) DO NOTHING
  RETURNING id, suite, build)";

// Nothing if the id is taken.
std::optional<NewRun> insert_run(db::Connection& db, Id target, std::int64_t revision, const Run& run,
                                 const Totals& totals) {
  const Build& build = run.build;
  const auto version = run.environment.find("library_version");
  db::Pipeline pipeline(db);
  pipeline.add("UPDATE targets SET revision = $2 WHERE id = $1", target, revision);
  pipeline.add(
      "INSERT INTO suites (target, name) SELECT $1, $2"
      " WHERE NOT EXISTS (SELECT FROM suites WHERE target = $1 AND name = $2)",
      target, run.suite);
  if (run.branch == kMainBranch) {
    pipeline.add("INSERT INTO builds (target, date, label) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                 target, build.date, build.label);
  }
  pipeline.add(kInsertRun, run.id, target, run.suite, run.branch, run.partial, build.date, build.label,
               build.commit, build.repository, build.base,
               version == run.environment.end() ? std::string() : version->second, device_id_of(run),
               static_cast<std::int32_t>(run.results.size()), totals.candidates, totals.statuses, totals.ms,
               totals.picks.geomean_ratio, static_cast<std::int32_t>(totals.picks.rated),
               static_cast<std::int32_t>(totals.picks.with_wrong_candidate));
  const std::vector<db::Rows> results = pipeline.run();
  if (results.back().empty()) return std::nullopt;
  const auto [id, suite, build_id] = results.back()[0].as<Id, Id, std::optional<Id>>();
  return NewRun{id, suite, build_id};
}

template <class Pairs>
auto split(const Pairs& pairs) {
  std::pair<std::vector<std::string_view>, std::vector<std::string_view>> halves;
  for (const auto& [name, value] : pairs) {
    halves.first.emplace_back(name);
    halves.second.emplace_back(value);
  }
  return halves;
}

// The verdict comes later: an incident's summary is written from these details.
void insert_details(db::Connection& db, Id id, const Run& run) {
  const auto [keys, values] = split(run.environment);
  const auto [unknown_names, unknown_values] = split(run.unknown);
  db.query(
      "INSERT INTO run_details (run, environment, unknown_names, unknown_values, verdict, findings)"
      " VALUES ($1, jsonb_object($2, $3), $4, $5, 'pass', '[]')",
      id, keys, values, unknown_names, unknown_values);
}

Judgement judge_main(db::Connection& db, TargetAnalysis& analysis, const BuildKey& build,
                     RunEvidence evidence) {
  Ledger ledger = analysis.update(db, build, std::move(evidence));
  Judgement judgement;
  if (ledger.before.empty()) return judgement;
  std::vector<std::int64_t> ids;
  ids.reserve(ledger.before.size());
  for (const auto& [id, before] : ledger.before) ids.push_back(id);
  for (FindingRecord& record :
       select_findings(db, "WHERE f.id = ANY($1) ORDER BY f.id", db::Parameters(ids))) {
    const std::optional<Finding>& before = ledger.before.at(record.id);
    judgement.consider(before, std::move(record), build.id);
  }
  for (auto& [id, record] : ledger.withdrawn) {
    if (ledger.before.at(id)) judgement.consider_withdrawn(std::move(record));
  }
  return judgement;
}

// Nothing if the id is taken, and then `run` is left as it is.
std::optional<Receipt> store(db::Connection& db, AnalysisCache& cache, Run& run,
                             const FindingsWriter& write_findings) {
  const Totals totals = add_up(run);
  const std::int64_t revision = new_revision();
  db::Transaction transaction(db);
  const Target target = lock_or_create_target(db, run.target);
  const std::optional<NewRun> stored = insert_run(db, target.id, revision, run, totals);
  if (!stored) return std::nullopt;
  insert_details(db, stored->id, run);

  std::unique_ptr<TargetAnalysis> analysis = cache.take(target.id, target.revision);
  if (!analysis) analysis = std::make_unique<TargetAnalysis>(db, target.id, run.target);
  const InternedResults interned = analysis->dictionary().intern(db, stored->suite, run.results);
  write_results(db, stored->id, run, interned);
  RunEvidence evidence = evidence_of(stored->id, stored->suite, run, interned);
  run.results = std::vector<Result>();  // a large run and its analysis need not be in memory together

  const Judgement judgement =
      stored->build
          ? judge_main(db, *analysis, {*stored->build, run.build.date, run.build.label}, std::move(evidence))
          : judge_branch(db, target.id, *analysis, run, std::move(evidence));
  Receipt receipt{.verdict = judgement.verdict, .findings = write_findings(judgement.findings)};
  if (!judgement.findings.empty()) {
    db.query("UPDATE run_details SET verdict = $2, findings = $3 WHERE run = $1", stored->id,
             name_of(receipt.verdict), receipt.findings);
  }
  // Before the commit, so that the next in line finds it. If the commit fails, the revision never matches.
  cache.put(target.id, revision, std::move(analysis));
  transaction.commit();
  return receipt;
}

}  // namespace

Receipt ingest(db::Connection& db, AnalysisCache& cache, Run run, const FindingsWriter& write_findings) {
  if (std::optional<Receipt> receipt = store(db, cache, run, write_findings)) return std::move(*receipt);
  const RunRecord stored = find_run(db, run.id).value();
  if (!same_document(db, stored, std::move(run))) return {.outcome = Receipt::Outcome::conflict};
  return {.outcome = Receipt::Outcome::repeated,
          .verdict = stored.verdict,
          .findings =
              db.query("SELECT findings FROM run_details WHERE run = $1", stored.id).value<std::string>()};
}

}  // namespace convwatch::server
