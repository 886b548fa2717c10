#include "server/store/runs/run_writer.h"

#include "protocol/comparison.h"
#include "protocol/statistics.h"
#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kInsertRun = R"(
  WITH run AS (
    INSERT INTO runs (uid, target, suite, branch, build, branch_build, partial, retest, build_date, stated_date,
                      build_label, build_commit, build_repository, build_base, library_version, device_id,
                      result_count, candidate_count, status_counts, total_ms, pick_ratio, pick_problems,
                      pick_wrong_candidates, baseline_compared, shard, shards)
    VALUES ($1, $2, $3, $4, CASE WHEN $27 THEN $5 END, CASE WHEN NOT $27 THEN $5 END, $6, $7, $8,
            nullif($9, $8), $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, 0, $28, $29)
    ON CONFLICT (uid) DO NOTHING
    RETURNING id)
  INSERT INTO run_details (run, environment, unknown_names, unknown_values, verdict, findings)
  SELECT id, jsonb_object($23, $24), $25, $26, 'pass', '[]' FROM run
  RETURNING run)";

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

template <class Pairs>
auto split(const Pairs& pairs) {
  std::pair<std::vector<std::string_view>, std::vector<std::string_view>> halves;
  for (const auto& [name, value] : pairs) {
    halves.first.emplace_back(name);
    halves.second.emplace_back(value);
  }
  return halves;
}

}  // namespace

std::optional<Id> insert_run(db::Connection& db, Id target, const Run& run, const RunStamp& stamp,
                             bool tracked) {
  const Totals totals = add_up(run);
  const Build& build = run.build;
  const auto [keys, values] = split(run.environment);
  const auto [unknown_names, unknown_values] = split(run.unknown);
  const auto shard = stamp.shard ? std::optional(stamp.shard->index) : std::nullopt;
  const auto shards = stamp.shard ? std::optional(stamp.shard->count) : std::nullopt;
  const db::Rows rows =
      db.query(kInsertRun, run.id, target, stamp.suite, run.branch, stamp.build, run.partial, stamp.retest,
               stamp.placed, build.date, build.label, build.commit, build.repository, build.base,
               value_in(run.environment, "library_version"), value_in(run.environment, "device_id"),
               stamp.results, totals.candidates, totals.statuses, totals.ms, totals.picks.geomean_ratio,
               static_cast<std::int32_t>(totals.picks.rated),
               static_cast<std::int32_t>(totals.picks.with_wrong_candidate), keys, values, unknown_names,
               unknown_values, tracked, shard, shards);
  return rows.empty() ? std::nullopt : std::optional(rows.value<Id>());
}

void save_answer(db::Connection& db, Id run, const Answer& answer) {
  db.query(R"(
      UPDATE run_details SET verdict = $2, findings = $3, findings_left_out = $4, standing = $5,
                             baseline_label = $6, baseline_compared = $7, warnings = $8, baseline_branch = $9,
                             base_unknown = $10, baseline_ms = $11
      WHERE run = $1)",
           run, name_of(answer.verdict), answer.findings, answer.findings_left_out, answer.standing,
           answer.baseline.build, answer.baseline.compared, answer.warnings, answer.baseline.branch,
           answer.base_unknown, answer.baseline_ms);
}

Answer read_answer(db::Connection& db, Id run) {
  const db::Rows rows = db.query(R"(
      SELECT verdict, findings, findings_left_out, standing, baseline_label, baseline_compared, warnings,
             baseline_branch, base_unknown, baseline_ms, (SELECT build IS NOT NULL FROM runs WHERE id = run)
      FROM run_details WHERE run = $1)",
                                 run);
  Columns columns(rows[0]);
  Answer answer{columns.named<Verdict>()};
  columns.into(answer.findings, answer.findings_left_out, answer.standing, answer.baseline.build,
               answer.baseline.compared, answer.warnings, answer.baseline.branch, answer.base_unknown,
               answer.baseline_ms, answer.tracked);
  return answer;
}

bool set_excluded(db::Connection& db, Id run, bool excluded) {
  return db.query("UPDATE runs SET excluded = $2 WHERE id = $1 AND excluded <> $2", run, excluded)
             .affected() > 0;
}

}  // namespace convwatch::server
