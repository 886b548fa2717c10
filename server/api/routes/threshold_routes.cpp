#include "server/api/decision_body.h"
#include "server/api/route_support.h"
#include "server/store/admin/target_names.h"
#include "server/support/json_writer.h"
#include "server/tracking/background.h"

namespace convwatch::server {
namespace {

void write_override(JsonWriter& json, const StoredOverride& entry) {
  json.begin_object().field("id", entry.id).field("target", entry.target).field("layer", entry.layer);
  if (entry.min_change) json.field("min_change", entry.min_change);
  if (entry.sigmas) json.field("sigmas", entry.sigmas);
  if (entry.accuracy_factor) json.field("accuracy_factor", entry.accuracy_factor);
  json.end_object();
}

// A caller who is limited to some targets may name one of them, but no pattern: it could match others.
bool may_manage(const Caller& caller, const ThresholdOverride& entry) {
  return caller.targets.empty() ||
         (entry.target.find_first_of("*?") == std::string::npos && caller.may_touch(entry.target));
}

void require_scope(const Caller& caller, const ThresholdOverride& entry) {
  if (may_manage(caller, entry)) return;
  throw HttpError(403,
                  "target: " + excerpt(entry.target) + " is not the name of one of this token's targets");
}

Response get_thresholds(const Request& request, db::Connection& db) {
  request.query.allow_only({"limit", "cursor"});
  const Page page = read_page(request, 1);
  std::vector<StoredOverride> entries = list_overrides(db);
  std::erase_if(entries, [&](const StoredOverride& entry) {
    const bool visible = entry.target == "*" || request.caller.may_touch(entry.target);
    return !visible || (!page.after.empty() && entry.id <= page.after[0]);
  });
  if (std::ssize(entries) > page.limit) entries.resize(static_cast<std::size_t>(page.limit) + 1);
  const auto next =
      close_page(entries, page.limit, [](const StoredOverride& last) { return cursor_of({last.id}); });
  JsonWriter json;
  json.begin_object().key("thresholds").begin_array();
  for (const StoredOverride& entry : entries) write_override(json, entry);
  return json_response(json.end_array().field("next", next).end_object().take());
}

Response post_threshold(Request& request, db::Connection& db, MemoryCache& cache) {
  ThresholdOverride entry = parse_override(request.body);
  entry.target = present_name(db, entry.target);
  require_scope(request.caller, entry);
  JsonWriter json;
  write_override(json, add_threshold(db, cache, entry));
  return json_response(json.take(), 201);
}

Response delete_threshold(Request& request, db::Connection& db, MemoryCache& cache) {
  const std::int64_t id = request.path_id();
  for (const StoredOverride& entry : list_overrides(db)) {
    if (entry.id != id) continue;
    require_scope(request.caller, entry);
    if (remove_threshold(db, cache, id)) return {.status = 204};
  }
  throw HttpError(404, "id: there is no threshold override " + std::to_string(id));
}

}  // namespace

void add_threshold_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/thresholds", Role::read, with_database(services, get_thresholds));
  router.add(Method::post, "/api/v1/thresholds", Role::admin, with_database(services, post_threshold));
  router.add(Method::del, "/api/v1/thresholds/{id}", Role::admin, with_database(services, delete_threshold));
  services.tasks.push_back({"reanalysis", std::chrono::seconds(1), [&services](const std::stop_token& stop) {
                              work_off_backlog(*services.pool.acquire(), services.cache, stop);
                            }});
}

}  // namespace convwatch::server
