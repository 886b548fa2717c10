#include "server/store/runs/result_writer.h"

#include "protocol/run_json.h"
#include "protocol/statistics.h"
#include "server/store/columns.h"
#include "server/store/runs/kernel_lists.h"

namespace convwatch::server {
namespace {

// The fields that have no column, as a result that parse_result accepts. Its problem and status mean nothing.
std::optional<std::string> rest_of(const Result& result) {
  Result rest;
  rest.unknown = beside_kernel_list(result.unknown);
  if (result.detail.empty() && !result.diagnosis && result.conditions.empty() && rest.unknown.empty()) {
    return std::nullopt;
  }
  rest.problem = "bench:x";
  rest.status = Status::error;
  rest.detail = result.detail;
  rest.diagnosis = result.diagnosis;
  rest.conditions = result.conditions;
  std::string json;
  append_json(json, rest);
  return json;
}

void write_candidates(db::Connection& db, Id run_id, const Run& run, const InternedResults& interned) {
  db::Copy copy(db, "candidates (error, run, position, solver, rank, status, metric, samples, detail)");
  std::string samples;
  auto solver = interned.candidate_solvers.begin();
  std::int32_t position = 0;
  for (const Result& result : run.results) {
    std::int16_t rank = 0;
    for (const Measurement& candidate : result.candidates) {
      copy.row(magnitude_of(candidate.error), run_id, position, *solver++, rank++, code_of(candidate.status),
               metric_of(candidate.error), pack_samples(candidate.time_ms, samples), candidate.detail);
    }
    ++position;
  }
  copy.finish();
}

}  // namespace

void write_results(db::Connection& db, const RunStamp& stamp, const Run& run, const InternedResults& interned,
                   const std::function<void()>& meanwhile) {
  const Id run_id = stamp.id;
  const std::vector<std::optional<Id>> kernel_lists = intern_kernel_lists(db, run_id, run.results);
  db::Copy copy(db,
                "results (build_date, time_ms, error, check_share, check_worst, run, position, series, layer,"
                " solver, command, status, metric, check_method, samples, rest, kernel_list)");
  std::string samples;
  std::int32_t position = 0;
  for (const Result& result : run.results) {
    const InternedResults::Entry& entry = interned.results[position];
    const std::optional<Check>& check = result.check;
    copy.row(stamp.placed, result.time_ms.empty() ? std::nullopt : std::optional(median(result.time_ms)),
             magnitude_of(result.error), check ? std::optional(check->share) : std::nullopt,
             check ? std::optional(check->worst) : std::nullopt, run_id, position, entry.series,
             entry.layer->id, entry.solver, entry.command, code_of(result.status), metric_of(result.error),
             check ? std::optional(code_of(check->method)) : std::nullopt,
             pack_samples(result.time_ms, samples), rest_of(result), kernel_lists[position]);
    ++position;
  }
  meanwhile();
  copy.finish();
  if (!interned.candidate_solvers.empty()) write_candidates(db, run_id, run, interned);
}

}  // namespace convwatch::server
