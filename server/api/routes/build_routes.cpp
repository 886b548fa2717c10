#include <algorithm>

#include "server/api/former_names.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/store/targets/histories.h"
#include "server/support/json_writer.h"
#include "server/tracking/views/build_views.h"

namespace convwatch::server {
namespace {

// Each build is summed from its results.
constexpr std::int64_t kBuildsPerPage = 30;
constexpr std::int64_t kMostBuilds = 200;

JsonWriter& write_suite_fields(JsonWriter& json, const SuiteView& suite) {
  json.field("suite", suite.suite).field("step_ms", suite.step_ms).field("change", suite.change);
  json.field("complete", suite.complete).field("failed", suite.failed).field("verdict", suite.verdict);
  write_shards(json, "missing_shards", suite.missing_shards);
  return json.field("standing", suite.standing).field("run", suite.run);
}

void write_build(JsonWriter& json, const BuildView& build) {
  json.begin_object().field("label", build.label).field("date", build.date);
  json.field("complete", std::ranges::all_of(build.suites, &SuiteView::complete));
  json.field("verdict", build.verdict).field("standing", build.standing).key("suites").begin_array();
  for (const SuiteView& suite : build.suites) write_suite_fields(json.begin_object(), suite).end_object();
  json.end_array().end_object();
}

Response get_builds(const Request& request, db::Connection& db) {
  const Query& query = request.query;
  query.allow_only({"target", "branch", "label", "limit", "cursor"});
  const std::string target = query.required("target");
  request.caller.require_target(target);
  const Page page = read_page(request, 1, kBuildsPerPage, kMostBuilds);
  const db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  std::vector<BuildKey> builds =
      list_builds(db, {.target = target,
                       .branch = find_line(db, target, query.text("branch")).value_or(Line{}).branch,
                       .label = query.text("label"),
                       .after = cursor_id(page),
                       .limit = page.limit + 1});
  const auto next = close_page(builds, page.limit, [](const BuildKey& last) { return cursor_of({last.id}); });
  JsonWriter json;
  json.begin_object().key("builds").begin_array();
  for (const BuildView& build : view_builds(db, builds)) write_build(json, build);
  return json_response(json.end_array().field("next", next).end_object().take());
}

Response get_night(const Request& request, db::Connection& db) {
  request.query.allow_only({"target", "branch", "limit", "cursor"});
  const Page page = read_page(request, 1, 100, 1'000);
  const db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  std::vector<SuiteHead> heads = read_suite_heads(db, {.target = request.query.text("target"),
                                                       .branch = request.query.text("branch"),
                                                       .visible = request.caller.like_patterns(),
                                                       .after = cursor_id(page),
                                                       .limit = page.limit + 1});
  const auto next = close_page(heads, page.limit, [](const SuiteHead& last) { return cursor_of({last.id}); });
  JsonWriter json;
  json.begin_object().key("suites").begin_array();
  auto head = heads.begin();
  for (const HeadView& view : view_heads(db, heads)) {
    write_suite_fields(json.begin_object().field("target", view.target), view).field("label", view.label);
    json.field("date", view.date).field("received", view.received).field("faulty", view.faulty);
    json.field("branch", head->branch)
        .field("retired", head->retired)
        .field("late", head->late && !head->retired)
        .end_object();
    ++head;
  }
  return json_response(json.end_array().field("next", next).end_object().take());
}

}  // namespace

void add_build_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/builds", Role::read, reading_targets(services, get_builds));
  router.add(Method::get, "/api/v1/night", Role::read, reading_targets(services, get_night));
}

}  // namespace convwatch::server
