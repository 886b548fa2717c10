#include "server/store/runs/result_reader.h"

#include "protocol/run_json.h"
#include "server/store/columns.h"
#include "server/store/runs/kernel_lists.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kResults = R"(
  SELECT x.rest, s.problem, l.name, l.count, x.status, v.code, v.name, v.config, x.metric, x.error, x.samples,
         c.head || coalesce(s.problem || c.tail, ''), k.kernels, k.workspace, x.check_method, x.check_share,
         x.check_worst
  FROM results x
  JOIN series s ON s.id = x.series
  JOIN layers l ON l.id = x.layer
  LEFT JOIN solvers v ON v.id = x.solver
  LEFT JOIN commands c ON c.id = x.command
  LEFT JOIN LATERAL (SELECT kernels, workspace FROM kernel_lists WHERE id = x.kernel_list OFFSET 0) k ON true
  WHERE x.run = $1 AND x.position >= $2 AND x.position < $3
  ORDER BY x.position)";

constexpr std::string_view kCandidates = R"(
  SELECT c.position, c.status, v.code, v.name, v.config, c.metric, c.error, c.samples, c.detail
  FROM candidates c
  LEFT JOIN solvers v ON v.id = c.solver
  WHERE c.run = $1 AND c.position >= $2 AND c.position < $3
  ORDER BY c.position, c.rank)";

constexpr std::string_view kSummaries = R"(
  SELECT s.problem, l.name, l.count, x.time_ms, x.status, v.code, v.name, v.config, x.metric, x.error,
         (SELECT kernels FROM kernel_lists WHERE id = x.kernel_list)
  FROM results x
  JOIN series s ON s.id = x.series
  JOIN layers l ON l.id = x.layer
  LEFT JOIN solvers v ON v.id = x.solver
  WHERE x.run = $1
  ORDER BY x.position)";

void read_measurement(Columns& columns, Measurement& measurement) {
  measurement.status = columns.status();
  measurement.solver = columns.solver();
  measurement.error = columns.error();
  columns.samples(measurement.time_ms);
}

Result read_result(Columns columns) {
  auto rest = columns.next<std::optional<std::string>>();
  Result result = rest ? parse_result(std::move(*rest)) : Result{};
  columns.into(result.problem, result.layer, result.count);
  read_measurement(columns, result);
  result.reproduce = columns.text();
  std::string kernels = columns.text();
  restore_kernel_list(result, std::move(kernels), columns.text());
  if (const auto method = columns.next<std::optional<std::int16_t>>()) {
    result.check = Check{.method = static_cast<CheckMethod>(*method)};
    columns.into(result.check->share, result.check->worst);
  }
  return result;
}

}  // namespace

std::vector<Result> read_results(db::Connection& db, Id run, std::int32_t first, std::int32_t count) {
  std::vector<Result> results;
  const db::Rows rows = db.query(kResults, run, first, first + count);
  results.reserve(rows.size());
  for (const db::Row& row : rows) results.push_back(read_result(Columns(row)));
  for (const db::Row& row : db.query(kCandidates, run, first, first + count)) {
    Columns columns(row);
    Measurement& candidate = results.at(columns.next<std::int32_t>() - first).candidates.emplace_back();
    read_measurement(columns, candidate);
    columns.into(candidate.detail);
  }
  return results;
}

std::vector<ResultSummary> read_summaries(db::Connection& db, Id run) {
  std::vector<ResultSummary> summaries;
  const db::Rows rows = db.query(kSummaries, run);
  summaries.reserve(rows.size());
  for (const db::Row& row : rows) {
    Columns columns(row);
    ResultSummary& summary = summaries.emplace_back();
    columns.into(summary.problem, summary.layer, summary.count, summary.time_ms);
    summary.status = columns.status();
    summary.solver = columns.solver();
    summary.error = columns.error();
    if (const std::string kernels = columns.text(); !kernels.empty())
      summary.kernels = parse_kernels(kernels);
  }
  return summaries;
}

}  // namespace convwatch::server
