#include "server/api/json_body.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/store/views/overview_store.h"
#include "server/support/log.h"

namespace convwatch::server {
namespace {

Response get_targets(const Request& request, db::Connection& db) {
  request.query.allow_only({"limit", "cursor"});
  const std::int64_t limit = read_limit(request, 1'000);
  std::vector<TargetRecord> targets =
      list_targets(db, request.caller.like_patterns(), request.query.text("cursor").value_or(""), limit + 1);
  const auto next = close_page(targets, limit, [](const TargetRecord& target) { return target.name; });
  JsonWriter json;
  json.begin_object().key("targets").begin_array();
  for (const TargetRecord& target : targets) {
    json.begin_object().field("name", target.name).field("suites", target.suites);
    if (target.reanalysing) json.field("reanalysing", true);
    json.end_object();
  }
  return json_response(json.end_array().field("next", next).end_object().take());
}

Response get_overview(const Request& request, db::Connection& db) {
  request.query.allow_only({"target", "limit", "cursor"});
  const Page page = read_page(request, 1, 100, 1'000);
  std::vector<SuiteOverview> suites = read_overview(db, {.target = request.query.text("target"),
                                                         .visible = request.caller.like_patterns(),
                                                         .after = cursor_id(page),
                                                         .limit = page.limit + 1});
  const auto next =
      close_page(suites, page.limit, [](const SuiteOverview& suite) { return cursor_of({suite.id}); });
  std::vector<RunRecord> last_runs;
  last_runs.reserve(suites.size());
  for (const SuiteOverview& suite : suites) last_runs.push_back(suite.last_run);
  const std::vector<AssessedRun> assessed = assess(db, std::move(last_runs));
  auto last_run = assessed.begin();
  JsonWriter json;
  json.begin_object().key("suites").begin_array();
  for (const SuiteOverview& suite : suites) {
    json.begin_object().field("target", suite.last_run.target).field("suite", suite.last_run.suite);
    json.field("retired", suite.retired).field("late", suite.late && !suite.retired);
    write_run_fields(json.key("last_run").begin_object(), *last_run++);
    json.end_object().key("trend").begin_array();
    for (const Night& night : suite.trend) {
      json.begin_object().field("run", night.run).field("build", night.build).field("date", night.date);
      json.field("total_ms", night.total_ms).end_object();
    }
    json.end_array().end_object();
  }
  return json_response(json.end_array().field("next", next).end_object().take());
}

Response patch_suite(const Request& request, db::Connection& db) {
  request.query.allow_only({"target", "suite"});
  const std::string target = request.query.required("target");
  const std::string name = request.query.required("suite");
  request.caller.require_target(target);
  const bool retired = JsonBody(request.body, {"retired"}).flag("retired");
  const std::optional<Id> suite = find_suite(db, target, name);
  if (!suite) throw HttpError(404, "suite: target " + excerpt(target) + " has no suite " + excerpt(name));
  set_retired(db, *suite, retired);
  log(LogLevel::info, retired ? "suite retired" : "suite reinstated",
      {{"target", target}, {"suite", name}, {"by", request.caller.name}});
  JsonWriter json;
  json.begin_object().field("target", target).field("suite", name).field("retired", retired);
  return json_response(json.end_object().take());
}

}  // namespace

void add_target_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/targets", Role::read, with_database(services, get_targets));
  router.add(Method::get, "/api/v1/overview", Role::read, with_database(services, get_overview));
  router.add(Method::patch, "/api/v1/suites", Role::triage, with_database(services, patch_suite));
}

}  // namespace convwatch::server
