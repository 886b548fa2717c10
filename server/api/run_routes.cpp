#include <algorithm>
#include <array>

#include "protocol/run_json.h"
#include "server/api/finding_json.h"
#include "server/api/flag_body.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/api/services.h"
#include "server/store/runs/result_reader.h"
#include "server/support/log.h"
#include "server/tracking/ingest.h"

namespace convwatch::server {
namespace {

constexpr Metrics::Name kRunsTotal{"convwatch_runs_total", "Runs stored, by verdict"};
constexpr Metrics::Name kResultsTotal{"convwatch_results_total", "Results stored"};

constexpr std::size_t kCacheBytes = std::size_t{256} << 20;
constexpr std::int64_t kResultsPerPage = 10'000;

std::string findings_json(std::span<const FindingRecord> findings) {
  JsonWriter json;
  json.begin_array();
  for (const FindingRecord& finding : findings) write_finding(json, finding);
  return json.end_array().take();
}

Response post_run(Request& request, Services& services, AnalysisCache& cache) {
  Run run = parse_run(std::move(request.body));
  request.caller.require_target(run.target);
  const std::string id = run.id;
  const std::string target = run.target;
  const std::size_t results = run.results.size();
  const Receipt receipt = ingest(*services.pool.acquire(), cache, std::move(run), findings_json);
  if (receipt.outcome == Receipt::Outcome::conflict) {
    throw HttpError(409,
                    "id: " + excerpt(id) + " is the id of a run with other content; give this one a new id");
  }
  const bool stored = receipt.outcome == Receipt::Outcome::stored;
  if (stored) {
    const std::string verdict(name_of(receipt.verdict));
    services.metrics.count(kRunsTotal, {{"verdict", verdict}});
    services.metrics.count(kResultsTotal, {}, static_cast<double>(results));
    log(LogLevel::info, "run stored",
        {{"run", id}, {"target", target}, {"results", results}, {"verdict", verdict}});
  }
  JsonWriter json;
  json.begin_object().field("run", id).field("url", request.base_url + "/runs/" + percent_encode(id));
  json.field("verdict", receipt.verdict).key("findings").raw(receipt.findings).end_object();
  Response response = json_response(json.take(), stored ? 201 : 200);
  if (stored) response.headers.emplace_back("Location", "/api/v1/runs/" + percent_encode(id));
  return response;
}

Response get_runs(const Request& request, db::Connection& db) {
  const Query& query = request.query;
  query.allow_only({"target", "suite", "branch", "build", "limit", "cursor"});
  const Page page = read_page(request, 1);
  std::vector<RunRecord> runs = list_runs(db, {.target = query.text("target"),
                                               .suite = query.text("suite"),
                                               .branch = query.text("branch"),
                                               .build = query.text("build"),
                                               .visible = request.caller.like_patterns(),
                                               .after = cursor_id(page),
                                               .limit = page.limit + 1});
  const auto next = close_page(runs, page.limit, [](const RunRecord& run) { return cursor_of({run.id}); });
  JsonWriter json;
  json.begin_object().key("runs").begin_array();
  for (const RunRecord& run : runs) {
    write_run_fields(json.begin_object(), run);
    json.end_object();
  }
  return json_response(json.end_array().field("next", next).end_object().take());
}

RunRecord run_in_path(const Request& request, db::Connection& db) {
  const std::string& id = request.path_value("id");
  std::optional<RunRecord> run = find_run(db, id);
  if (!run) throw HttpError(404, "id: there is no run " + excerpt(id));
  request.caller.require_target(run->target);
  return std::move(*run);
}

// A document may be an earlier answer of this route, with fields that the server adds.
bool is_added_by_server(std::string_view field) {
  constexpr std::array<std::string_view, 7> kAdded{"received", "excluded", "verdict", "statuses",
                                                   "total_ms", "pick",     "next"};
  return std::ranges::find(kAdded, field) != kAdded.end();
}

Response get_run(const Request& request, db::Connection& db) {
  request.query.allow_only({"limit", "cursor"});
  const Page page = read_page(request, 1, kResultsPerPage, kResultsPerPage);
  const RunRecord run = run_in_path(request, db);
  const Run header = read_run_header(db, run);
  const std::int32_t first = std::min(cursor_id(page).value_or(0), run.result_count);
  const std::vector<Result> results = read_results(db, run.id, first, static_cast<std::int32_t>(page.limit));
  const std::int64_t end = first + std::ssize(results);

  JsonWriter json;
  write_run_fields(json.begin_object().field("format", kRunFormat), run);
  json.field("environment", header.environment);
  for (const auto& [name, value] : header.unknown) {
    if (!is_added_by_server(name)) json.key(name).raw(value);
  }
  json.key("results").begin_array();
  for (const Result& result : results) append_json(json.buffer(), result);
  json.end_array().field("next", end < run.result_count ? std::optional(cursor_of({end})) : std::nullopt);
  return json_response(json.end_object().take());
}

Response patch_run(const Request& request, db::Connection& db) {
  RunRecord run = run_in_path(request, db);
  run.excluded = read_flag_body(request.body, "excluded");
  set_excluded(db, run, run.excluded);
  log(LogLevel::info, run.excluded ? "run excluded" : "run restored",
      {{"run", run.uid}, {"by", request.caller.name}});
  JsonWriter json;
  write_run_fields(json.begin_object(), run);
  return json_response(json.end_object().take());
}

}  // namespace

void add_run_routes(Router& router, Services& services) {
  for (const char* verdict : names_of(Verdict{}))
    services.metrics.count(kRunsTotal, {{"verdict", verdict}}, 0);
  services.metrics.count(kResultsTotal, {}, 0);
  const auto cache = std::make_shared<AnalysisCache>(kCacheBytes);
  const auto submit = [&services, cache](Request& request) { return post_run(request, services, *cache); };
  router.add(Method::post, "/api/v1/runs", Role::submit, submit, BodySize::upload);
  router.add(Method::get, "/api/v1/runs", Role::read, with_database(services, get_runs));
  router.add(Method::get, "/api/v1/runs/{id}", Role::read, with_database(services, get_run));
  router.add(Method::patch, "/api/v1/runs/{id}", Role::triage, with_database(services, patch_run));
}

}  // namespace convwatch::server
