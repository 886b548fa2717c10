// Findings, incidents and their triage.
#include <algorithm>
#include <ranges>

#include "server/api/decision_body.h"
#include "server/api/facts_json.h"
#include "server/api/finding_json.h"
#include "server/api/former_names.h"
#include "server/api/incident_json.h"
#include "server/api/route_support.h"
#include "server/store/findings/run_findings.h"
#include "server/tracking/incidents/incidents.h"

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
                    .branch = request.query.text("branch"),
                    .confidence = read_name<Confidence>(request.query, "confidence"),
                    .limit = page.limit + 1};
  const std::string states = request.query.text("state").value_or("");
  for (const auto state : std::views::split(states, ',')) {
    filter.states.emplace_back(
        name_of(parse_enum<FindingState>(std::string(state.begin(), state.end()), "state")));
  }
  return filter;
}

std::optional<RunRecord> visible_run(const Request& request, db::Connection& db, const std::string& id) {
  std::optional<RunRecord> run = find_run(db, id);
  const bool shown = run && request.caller.may_touch(run->target) &&
                     request.query.text("target").value_or(run->target) == run->target &&
                     request.query.text("branch").value_or(run->branch) == run->branch;
  return shown ? run : std::nullopt;
}

// Each of these three writes a page's findings, and gives its `next`.
std::optional<std::string> write_page(JsonWriter& json, std::vector<BranchFinding> findings,
                                      const FindingFilter& filter, ProblemList& problems) {
  auto next =
      close_page(findings, filter.limit - 1, [](const BranchFinding& last) { return cursor_of({last.id}); });
  for (const BranchFinding& finding : findings) {
    json.raw(finding.json);
    problems.add(finding.problem);
  }
  return next;
}

std::optional<std::string> write_branch_findings(JsonWriter& json, db::Connection& db, const RunRecord& run,
                                                 const FindingFilter& filter, ProblemList& problems) {
  const BranchFilter own{filter.states,  filter.confidence,        filter.kind,
                         filter.problem, filter.after.value_or(0), filter.limit};
  return write_page(json, list_branch_findings(db, run, own), filter, problems);
}

// A branch may be tracked on some targets and not on others, so those of histories are merged with the rest.
std::optional<std::string> write_listed_findings(JsonWriter& json, db::Connection& db,
                                                 const FindingFilter& filter, ProblemList& problems) {
  std::vector<BranchFinding> findings;
  if (filter.branch && !filter.ids && !filter.incident) {
    findings = list_newest_branch_findings(
        db, {.target = filter.target, .branch = filter.branch, .visible = filter.visible},
        {filter.states, filter.confidence, filter.kind, filter.problem, filter.after.value_or(0),
         filter.limit});
  }
  for (FindingRecord& record : list_findings(db, filter))
    findings.push_back({.id = record.id, .json = finding_json(record), .problem = std::move(record.problem)});
  std::ranges::sort(findings, std::greater(), &BranchFinding::id);
  if (std::ssize(findings) > filter.limit) findings.resize(static_cast<std::size_t>(filter.limit));
  return write_page(json, std::move(findings), filter, problems);
}

Response get_findings(const Request& request, db::Connection& db) {
  const Query& query = request.query;
  query.allow_only({"target", "branch", "state", "confidence", "kind", "problem", "run", "incident", "facts",
                    "limit", "cursor"});
  const Page page = read_page(request, 1, 1'000);
  FindingFilter filter{read_filter(request, page), read_name<FindingKind>(query, "kind"),
                       query.text("problem"),
                       query.integer("incident", 1, std::numeric_limits<std::int64_t>::max()),
                       page.after.empty() ? std::nullopt : std::optional(page.after[0])};
  std::optional<RunRecord> run;
  if (const auto id = query.text("run")) {
    run = visible_run(request, db, *id);
    filter.ids = run && run->tracked ? news_of_run(db, *run) : std::vector<std::int64_t>();
  }
  ProblemList problems(request);
  JsonWriter json;
  json.begin_object().key("findings").begin_array();
  const auto next = run && !run->tracked && !filter.incident
                        ? write_branch_findings(json, db, *run, filter, problems)
                        : write_listed_findings(json, db, filter, problems);
  return json_response(problems.write(json.end_array()).field("next", next).end_object().take());
}

Response get_incidents(const Request& request, db::Connection& db) {
  const Query& query = request.query;
  query.allow_only({"target", "branch", "suite", "since", "state", "confidence", "order", "limit", "cursor"});
  const Page page = read_page(request, 2);
  const IncidentOrder order = query.choice<IncidentOrder>("order").value_or(IncidentOrder::cost);
  const auto after =
      page.after.empty() ? std::nullopt : std::optional(IncidentKey{page.after[0], page.after[1]});
  const IncidentFilter filter{read_filter(request, page), query.text("suite"), query.timestamp("since")};
  const db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  std::vector<IncidentRecord> incidents = list_incidents(db, filter, order, after);
  const auto next = close_page(incidents, page.limit, [&](const IncidentRecord& last) {
    const IncidentKey key = key_of(last, order);
    return cursor_of({key.rank, key.id});
  });
  JsonWriter json;
  write_incidents(json.begin_object().key("incidents").begin_array(), db, request.caller,
                  std::move(incidents));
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
  std::string version = write_incident_detail(json, db, request, require_incident(request, db));
  Response response = json_response(json.take());
  response.headers.emplace_back("ETag", std::move(version));
  return response;
}

Response patch_incident(Request& request, db::Connection& db, const AccessPolicy& access) {
  const IncidentRecord incident = require_incident(request, db);
  Decision decision = parse_decision(request.body);
  decision.author = request.caller.name;
  if (const std::string& seen = request.headers.if_match; !seen.empty() && seen != "*") decision.seen = seen;
  decision.allowed = request.caller.like_patterns();
  // The version and the answer must be those of a GET, which shows all targets unless reads are private.
  if (!access.private_reads) request.caller.targets.clear();
  decision.visible = request.caller.like_patterns();
  const std::string name = "incident " + std::to_string(incident.id);
  switch (apply_triage(db, incident, decision)) {
    case TriageOutcome::already_fixed:
      throw HttpError(409, "state: " + name + " is already fixed");
    case TriageOutcome::stale_view:
      throw HttpError(412, "If-Match: " + name + " has changed since you saw it; look at it again");
    case TriageOutcome::applied:
      break;
  }
  return get_incident(request, db);
}

}  // namespace

void add_incident_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/findings", Role::read, reading_targets(services, get_findings));
  router.add(Method::get, "/api/v1/incidents", Role::read, reading_targets(services, get_incidents));
  router.add(Method::get, "/api/v1/incidents/{id}", Role::read, with_database(services, get_incident));
  router.add(Method::patch, "/api/v1/incidents/{id}", Role::triage, [&services](Request& request) {
    return patch_incident(request, *services.pool.acquire(), services.access);
  });
}

}  // namespace convwatch::server
