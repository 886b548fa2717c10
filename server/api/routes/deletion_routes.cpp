#include "server/api/finding_json.h"
#include "server/api/former_names.h"
#include "server/api/route_support.h"
#include "server/store/admin/deletion_log.h"
#include "server/support/log.h"
#include "server/tracking/admin/deletion.h"

namespace convwatch::server {
namespace {

Response remove_target(const Request& request, db::Connection& db) {
  request.query.allow_only({"target"});
  const std::string target = request.query.required("target");
  request.caller.require_target(target);
  refuse_former_name(request, db, target);
  if (!delete_target(db, target, request.caller.name))
    throw HttpError(404, "target: there is no target " + excerpt(target));
  log(LogLevel::info, "target deleted", {{"target", target}, {"by", request.caller.name}});
  return {.status = 204};
}

Response remove_run(Request& request, db::Connection& db, MemoryCache& cache) {
  const std::string& id = request.path_value("id");
  const std::optional<RunRecord> run = find_run(db, id);
  if (run) request.caller.require_target(run->target);
  if (!run || !delete_run(db, cache, *run, request.caller.name, finding_json))
    throw HttpError(404, "id: there is no run " + excerpt(id));
  log(LogLevel::info, "run deleted", {{"run", id}, {"target", run->target}, {"by", request.caller.name}});
  return {.status = 204};
}

Response get_deletions(const Request& request, db::Connection& db) {
  request.query.allow_only({"target", "limit", "cursor"});
  const Page page = read_page(request, 1);
  std::vector<LoggedDeletion> entries =
      list_deletions(db, {.target = request.query.text("target"),
                          .visible = request.caller.like_patterns(),
                          .after = page.after.empty() ? std::nullopt : std::optional(page.after[0]),
                          .limit = page.limit + 1});
  const auto next =
      close_page(entries, page.limit, [](const LoggedDeletion& last) { return cursor_of({last.id}); });
  JsonWriter json;
  json.begin_object().key("deletions").begin_array();
  for (const LoggedDeletion& entry : entries) {
    json.begin_object().field("id", entry.id).field("at", entry.at).field("by", entry.author);
    json.field("kind", entry.kind).field("target", entry.target).field("branch", entry.branch);
    json.field("build", entry.build).field("suite", entry.suite).field("run", entry.run);
    json.field("finished", entry.finished).end_object();
  }
  return json_response(json.end_array().field("next", next).end_object().take());
}

}  // namespace

void add_deletion_routes(Router& router, Services& services) {
  router.add(Method::del, "/api/v1/targets", Role::admin, with_database(services, remove_target));
  router.add(Method::del, "/api/v1/runs/{id}", Role::admin, with_database(services, remove_run));
  router.add(Method::get, "/api/v1/deletions", Role::admin, with_database(services, get_deletions));
  services.tasks.push_back({"deletion", std::chrono::seconds(1), [&services](const std::stop_token& stop) {
                              remove_deleted(*services.pool.acquire(), services.cache, finding_json, stop);
                            }});
}

}  // namespace convwatch::server
