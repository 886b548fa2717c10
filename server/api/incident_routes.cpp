// Findings, incidents and their triage.
#include <ranges>

#include "server/api/decision_body.h"
#include "server/api/finding_json.h"
#include "server/api/incident_json.h"
#include "server/api/route_support.h"
#include "server/tracking/late_nightlies.h"

namespace convwatch::server {
namespace {

template <NamedEnum E>
std::optional<std::string> read_name(const Query& query, std::string_view parameter) {
  const auto value = query.choice<E>(parameter);
  return value ? std::optional(std::string(name_of(*value))) : std::nullopt;
}

ListFilter read_filter(const Request& request, const Page& page) {
  ListFilter filter{.visible = request.caller.like_patterns(),
                    .target = request.query.text("target"),
                    .confidence = read_name<Confidence>(request.query, "confidence"),
                    .limit = page.limit + 1};
  const std::string states = request.query.text("state").value_or("");
  for (const auto state : std::views::split(states, ',')) {
    filter.states.emplace_back(
        name_of(parse_enum<FindingState>(std::string(state.begin(), state.end()), "state")));
  }
  return filter;
}

Response get_findings(const Request& request, db::Connection& db) {
  const Query& query = request.query;
  query.allow_only(
      {"target", "state", "confidence", "kind", "problem", "run", "incident", "limit", "cursor"});
  const Page page = read_page(request, 1, 1'000);
  const FindingFilter filter{read_filter(request, page),
                             read_name<FindingKind>(query, "kind"),
                             query.text("problem"),
                             query.text("run"),
                             query.integer("incident", 1, std::numeric_limits<std::int64_t>::max()),
                             page.after.empty() ? std::nullopt : std::optional(page.after[0])};
  JsonWriter json;
  json.begin_object().key("findings").begin_array();
  std::optional<std::string> next;
  if (auto answered = list_branch_findings(db, filter)) {
    next = close_page(*answered, page.limit, [](const BranchFinding& last) { return cursor_of({last.key}); });
    for (const BranchFinding& finding : *answered) json.raw(finding.json);
  } else {
    std::vector<FindingRecord> findings = list_findings(db, filter);
    next = close_page(findings, page.limit, [](const FindingRecord& last) { return cursor_of({last.id}); });
    for (const FindingRecord& finding : findings) write_finding(json, finding);
  }
  return json_response(json.end_array().field("next", next).end_object().take());
}

Response get_incidents(const Request& request, db::Connection& db) {
  request.query.allow_only({"target", "state", "confidence", "order", "limit", "cursor"});
  const Page page = read_page(request, 2);
  const IncidentOrder order = request.query.choice<IncidentOrder>("order").value_or(IncidentOrder::cost);
  const auto after =
      page.after.empty() ? std::nullopt : std::optional(IncidentKey{page.after[0], page.after[1]});
  std::vector<IncidentRecord> incidents = list_incidents(db, read_filter(request, page), order, after);
  const auto next = close_page(incidents, page.limit, [&](const IncidentRecord& last) {
    const IncidentKey key = key_of(last, order);
    return cursor_of({key.rank, key.id});
  });
  JsonWriter json;
  json.begin_object().key("incidents").begin_array();
  for (const IncidentRecord& incident : incidents) write_incident(json, db, request.caller, incident);
  return json_response(json.end_array().field("next", next).end_object().take());
}

IncidentRecord require_incident(const Request& request, db::Connection& db) {
  auto incident = find_incident(db, request.path_id());
  if (!incident) throw HttpError(404, "id: there is no incident " + std::to_string(request.path_id()));
  request.caller.require_target(incident->target);
  return std::move(*incident);
}

Response get_incident(const Request& request, db::Connection& db) {
  const db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  JsonWriter json;
  write_incident_detail(json, db, request.caller, require_incident(request, db));
  return json_response(json.take());
}

Response patch_incident(const Request& request, db::Connection& db) {
  const std::int64_t id = require_incident(request, db).id;
  const Triage triage = parse_triage(request.body);
  db::Transaction transaction(db);
  if (!apply_triage(db, id, triage, request.caller.name)) {
    throw HttpError(409, "state: incident " + std::to_string(id) + " is already fixed");
  }
  transaction.commit();
  return get_incident(request, db);
}

}  // namespace

void add_incident_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/findings", Role::read, with_database(services, get_findings));
  router.add(Method::get, "/api/v1/incidents", Role::read, with_database(services, get_incidents));
  router.add(Method::get, "/api/v1/incidents/{id}", Role::read, with_database(services, get_incident));
  router.add(Method::patch, "/api/v1/incidents/{id}", Role::triage, with_database(services, patch_incident));
  services.tasks.push_back({"late nightlies", services.check_period,
                            [&services] { sweep_late_nightlies(*services.pool.acquire(), now()); }});
}

}  // namespace convwatch::server
