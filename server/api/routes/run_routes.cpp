#include <algorithm>
#include <array>

#include "protocol/run_json.h"
#include "server/api/facts_json.h"
#include "server/api/finding_json.h"
#include "server/api/former_names.h"
#include "server/api/json_body.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/api/services.h"
#include "server/store/admin/target_names.h"
#include "server/store/runs/result_reader.h"
#include "server/support/log.h"
#include "server/tracking/ingest.h"

namespace convwatch::server {
namespace {

constexpr Metrics::Name kRunsTotal{"convwatch_runs_total", "Runs stored, by verdict"};
constexpr Metrics::Name kResultsTotal{"convwatch_results_total", "Results stored"};

constexpr std::int64_t kResultsPerPage = 10'000;
constexpr std::int64_t kRunsPerLook = 500;
constexpr std::int64_t kMostRunsLookedAt = 10'000;

Response post_run(Request& request, Services& services) {
  const bool with_times = request.query.boolean("baseline").value_or(false);
  if (!request.kept.has_value()) request.kept = parse_run(std::move(request.body));
  Run& run = std::any_cast<Run&>(request.kept);
  const auto db = services.pool.acquire();
  const std::string target = present_name(*db, run.target);
  request.caller.require_target(target);
  const bool is_renamed = target != run.target;
  const std::string id = run.id;
  const bool on_main = run.branch == kMainBranch;
  const std::size_t results = run.results.size();
  const Receipt receipt =
      ingest(*db, services.cache, run, finding_json, with_times ? WithTimes::yes : WithTimes::no);
  const Answer& answer = receipt.answer;
  if (receipt.outcome == Receipt::Outcome::conflict) {
    throw HttpError(409,
                    "id: " + excerpt(id) + " is the id of a run with other content; give this one a new id");
  }
  const bool stored = receipt.outcome == Receipt::Outcome::stored;
  if (stored) {
    const std::string verdict(name_of(answer.verdict));
    services.metrics.count(kRunsTotal, {{"verdict", verdict}});
    services.metrics.count(kResultsTotal, {}, static_cast<double>(results));
    log(LogLevel::info, "run stored",
        {{"run", id}, {"target", target}, {"results", results}, {"verdict", verdict}});
  }
  JsonWriter json;
  json.begin_object().field("run", id).field("url", request.base_url + "/runs/" + percent_encode(id));
  json.field("verdict", answer.verdict);
  write_standing(json, static_cast<std::size_t>(*answer.standing), answer.baseline, results);
  if (is_renamed) json.field("renamed_to", target);
  if (!on_main) json.field("tracked", answer.tracked);
  if (answer.base_unknown) json.field("base_unknown", true);
  if (with_times) {
    json.key("baseline_ms").begin_array();
    for (const double ms : answer.baseline_ms) json.value(ms > 0 ? std::optional(ms) : std::nullopt);
    json.end_array();
  }
  json.field("warnings", answer.warnings).key("findings").raw(answer.findings);
  if (answer.findings_left_out > 0) {
    json.field("findings_left_out", answer.findings_left_out);
    json.field("findings_url", request.base_url + "/api/v1/findings?run=" + percent_encode(id));
  }
  Response response = json_response(json.end_object().take(), stored ? 201 : 200);
  if (stored) response.headers.emplace_back("Location", "/api/v1/runs/" + percent_encode(id));
  return response;
}

struct RunPage {
  std::vector<AssessedRun> runs;
  std::optional<std::string> next;
};

// A verdict is worked out, not stored. The search for a rare one gives up after kMostRunsLookedAt, with a
// short page whose `next` goes on from there.
RunPage find_runs(db::Connection& db, RunFilter filter, std::optional<Verdict> verdict, std::int64_t limit) {
  RunPage page;
  filter.limit = verdict ? kRunsPerLook : limit + 1;
  for (std::int64_t looked_at = 0; looked_at < kMostRunsLookedAt; looked_at += filter.limit) {
    std::vector<AssessedRun> runs = assess(db, list_runs(db, filter));
    for (AssessedRun& run : runs) {
      filter.after = run.id;
      if (verdict && run.verdict != *verdict) continue;
      if (std::ssize(page.runs) == limit) {
        page.next = cursor_of({page.runs.back().id});
        return page;
      }
      page.runs.push_back(std::move(run));
    }
    if (std::ssize(runs) < filter.limit) return page;
  }
  page.next = cursor_of({filter.after.value_or(0)});
  return page;
}

Response get_runs(const Request& request, db::Connection& db) {
  const Query& query = request.query;
  query.allow_only({"target", "suite", "branch", "build", "branch_part", "build_part", "commit", "verdict",
                    "limit", "cursor"});
  const Page page = read_page(request, 1);
  const RunFilter filter{.target = query.text("target"),
                         .suite = query.text("suite"),
                         .branch = query.text("branch"),
                         .build = query.text("build"),
                         .branch_part = query.text("branch_part"),
                         .build_part = query.text("build_part"),
                         .commit = query.text("commit"),
                         .visible = request.caller.like_patterns(),
                         .after = cursor_id(page)};
  const auto [runs, next] = find_runs(db, filter, query.choice<Verdict>("verdict"), page.limit);
  JsonWriter json;
  json.begin_object().key("runs").begin_array();
  for (const AssessedRun& run : runs) {
    write_run_fields(json.begin_object(), run);
    if (const auto& shard = run.shard)
      json.key("shard").begin_object().field("index", shard->index).field("count", shard->count).end_object();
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
bool is_added_by_server(std::string_view field, const RunRecord& run, const ProblemList& problems) {
  constexpr std::array kAdded{"received", "excluded", "verdict", "standing", "baseline",
                              "statuses", "total_ms", "pick",    "next",     "tracked"};
  return std::ranges::find(kAdded, field) != kAdded.end() || (field == "retest" && run.retest) ||
         (field == "base_unknown" && run.base_unknown) || (field == "problems" && problems.wanted());
}

Response get_run(const Request& request, db::Connection& db) {
  request.query.allow_only({"facts", "limit", "cursor"});
  const Page page = read_page(request, 1, kResultsPerPage, kResultsPerPage);
  ProblemList problems(request);
  const AssessedRun run = assess(db, run_in_path(request, db));
  const Run header = read_run_header(db, run);
  const std::int32_t first = std::min(cursor_id(page).value_or(0), run.result_count);
  const std::vector<Result> results = read_results(db, run.id, first, static_cast<std::int32_t>(page.limit));
  const std::int64_t end = first + std::ssize(results);

  JsonWriter json;
  write_run_fields(json.begin_object().field("format", kRunFormat), run);
  json.field("environment", header.environment);
  for (const auto& [name, value] : header.unknown) {
    if (!is_added_by_server(name, run, problems)) json.key(name).raw(value);
  }
  json.key("results").begin_array();
  for (const Result& result : results) {
    append_json(json.buffer(), result);
    problems.add(result.problem);
  }
  problems.write(json.end_array())
      .field("next", end < run.result_count ? std::optional(cursor_of({end})) : std::nullopt);
  return json_response(json.end_object().take());
}

Response patch_run(Request& request, db::Connection& db, MemoryCache& cache) {
  const RunRecord run = run_in_path(request, db);
  const bool excluded = JsonBody(request.body, {"excluded"}).flag("excluded");
  exclude_run(db, cache, run, excluded, finding_json);
  log(LogLevel::info, excluded ? "run excluded" : "run restored",
      {{"run", run.uid}, {"by", request.caller.name}});
  JsonWriter json;
  write_run_fields(json.begin_object(), assess(db, run_in_path(request, db)));
  return json_response(json.end_object().take());
}

}  // namespace

void add_run_routes(Router& router, Services& services) {
  for (const char* verdict : names_of(Verdict{}))
    services.metrics.count(kRunsTotal, {{"verdict", verdict}}, 0);
  services.metrics.count(kResultsTotal, {}, 0);
  const auto submit = [&services](Request& request) { return post_run(request, services); };
  router.add(Method::post, "/api/v1/runs", Role::submit, submit, BodySize::upload);
  router.add(Method::get, "/api/v1/runs", Role::read, reading_targets(services, get_runs));
  router.add(Method::get, "/api/v1/runs/{id}", Role::read, with_database(services, get_run));
  router.add(Method::patch, "/api/v1/runs/{id}", Role::triage, with_database(services, patch_run));
}

}  // namespace convwatch::server
