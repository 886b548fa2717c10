#include "protocol/text.h"
#include "server/api/former_names.h"
#include "server/api/json_body.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/store/targets/histories.h"
#include "server/store/views/overview_store.h"
#include "server/support/log.h"
#include "server/tracking/admin/target_change.h"
#include "server/tracking/views/whole_runs.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kMostGlobs = 100;

bool has_more_than_main(const TargetRecord& target) {
  return !target.tracked_branches.empty() ||
         (!target.branches.empty() && target.branches.back() != kMainBranch);
}

void write_target(JsonWriter& json, const TargetRecord& target, bool with_branches) {
  json.begin_object().field("name", target.name).field("suites", target.suites);
  if (with_branches) {
    json.field("tracked_branches", target.tracked_branches).field("branches", target.branches);
    json.field("default_branch", target.default_branch);
  }
  if (!target.former_names.empty()) json.field("former_names", target.former_names);
  if (target.reanalysing) json.field("reanalysing", true);
  json.end_object();
}

Response get_targets(const Request& request, db::Connection& db) {
  request.query.allow_only({"limit", "cursor"});
  const std::int64_t limit = read_limit(request, 1'000);
  std::vector<TargetRecord> targets =
      list_targets(db, request.caller.like_patterns(), request.query.text("cursor").value_or(""), limit + 1);
  const auto next = close_page(targets, limit, [](const TargetRecord& target) { return target.name; });
  JsonWriter json;
  json.begin_object().key("targets").begin_array();
  for (const TargetRecord& target : targets) write_target(json, target, has_more_than_main(target));
  return json_response(json.end_array().field("next", next).end_object().take());
}

BranchSettings read_branch_settings(const JsonBody& body) {
  BranchSettings settings{.default_branch = body.text("default_branch", run_limits::kNameBytes)};
  if (body.has("default_branch") && !settings.default_branch) settings.default_branch = "";
  if (!body.has("tracked_branches")) return settings;
  const std::vector<std::string>& globs = settings.tracked.emplace(body.texts("tracked_branches"));
  if (globs.size() > kMostGlobs)
    throw InputError("tracked_branches: has more than " + std::to_string(kMostGlobs) + " globs");
  for (const std::string& glob : globs) {
    if (glob.empty() || glob.size() > run_limits::kNameBytes || glob != one_line(glob))
      throw InputError("tracked_branches: " + excerpt(glob) +
                       " is empty, too long or has control characters");
  }
  return settings;
}

// Tokens and thresholds take the name as a glob, so it may hold no wildcard.
std::optional<std::string> read_new_name(const JsonBody& body) {
  if (!body.has("name")) return std::nullopt;
  std::string name = body.text("name", run_limits::kNameBytes).value_or("");
  const bool is_blank = name.find_first_not_of(' ') == std::string::npos;
  if (is_blank || name != one_line(name) || name.find_first_of("*?") != std::string::npos)
    throw InputError("name: " + excerpt(name) + " is blank, or has *, ? or control characters");
  return name;
}

Response patch_target(Request& request, db::Connection& db, MemoryCache& cache) {
  request.query.allow_only({"target"});
  const std::string name = request.query.required("target");
  request.caller.require_target(name);
  refuse_former_name(request, db, name);
  const JsonBody body(request.body, {"name", "forward", "tracked_branches", "default_branch"});
  const TargetChange change{read_branch_settings(body), read_new_name(body),
                            !body.has("forward") || body.flag("forward")};
  const std::string new_name = change.name.value_or(name);
  if (!request.caller.may_touch(new_name))
    throw HttpError(403, "name: the token does not cover " + excerpt(new_name));
  switch (change_target(db, cache, name, change)) {
    case ChangeOutcome::no_target:
      throw HttpError(404, "target: there is no target " + excerpt(name) + "; its first run makes it");
    case ChangeOutcome::name_taken:
      throw HttpError(409, "name: " + excerpt(new_name) + " is another target's; histories cannot be merged");
    case ChangeOutcome::name_forwards:
      throw HttpError(409, "name: " + excerpt(new_name) +
                               R"( forwards to another target; send that one "forward": false first)");
    case ChangeOutcome::changed:
      break;
  }
  if (change.branches.tracked || change.branches.default_branch)
    log(LogLevel::info, "branches set", {{"target", name}, {"by", request.caller.name}});
  if (new_name != name)
    log(LogLevel::info, "target renamed",
        {{"target", name}, {"name", new_name}, {"by", request.caller.name}});
  const std::optional<TargetRecord> target = find_target(db, new_name);
  if (!target) throw HttpError(404, "target: " + excerpt(name) + " has just been renamed or deleted");
  JsonWriter json;
  write_target(json, *target, true);
  return json_response(json.take());
}

Response get_overview(const Request& request, db::Connection& db) {
  request.query.allow_only({"target", "branch", "limit", "cursor"});
  const Page page = read_page(request, 1, 100, 1'000);
  std::vector<SuiteOverview> suites = read_overview(db, {.target = request.query.text("target"),
                                                         .branch = request.query.text("branch"),
                                                         .visible = request.caller.like_patterns(),
                                                         .after = cursor_id(page),
                                                         .limit = page.limit + 1});
  const auto next =
      close_page(suites, page.limit, [](const SuiteOverview& suite) { return cursor_of({suite.id}); });
  std::vector<RunRecord> last_runs;
  last_runs.reserve(suites.size());
  for (const SuiteOverview& suite : suites) last_runs.push_back(suite.last_run);
  const std::vector<AssessedRun> assessed = assess_wholes(db, std::move(last_runs));
  auto last_run = assessed.begin();
  JsonWriter json;
  json.begin_object().key("suites").begin_array();
  for (const SuiteOverview& suite : suites) {
    json.begin_object().field("target", suite.last_run.target).field("suite", suite.last_run.suite);
    json.field("branch", suite.last_run.branch)
        .field("retired", suite.retired)
        .field("late", suite.late && !suite.retired);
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
  request.query.allow_only({"target", "suite", "branch"});
  const std::string target = request.query.required("target");
  const std::string name = request.query.required("suite");
  request.caller.require_target(target);
  refuse_former_name(request, db, target);
  const bool retired = JsonBody(request.body, {"retired"}).flag("retired");
  const std::optional<Id> suite = find_suite(db, target, name);
  if (!suite) throw HttpError(404, "suite: target " + excerpt(target) + " has no suite " + excerpt(name));
  const Line line = find_line(db, target, request.query.text("branch")).value_or(Line{});
  if (!has_history(db, line))
    throw HttpError(404, "branch: " + excerpt(line.branch) + " has no history on target " + excerpt(target));
  set_retired(db, *suite, line.branch, retired);
  log(LogLevel::info, retired ? "suite retired" : "suite reinstated",
      {{"target", target}, {"suite", name}, {"branch", line.branch}, {"by", request.caller.name}});
  JsonWriter json;
  json.begin_object().field("target", target).field("suite", name).field("retired", retired);
  return json_response(json.end_object().take());
}

}  // namespace

void add_target_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/targets", Role::read, with_database(services, get_targets));
  router.add(Method::patch, "/api/v1/targets", Role::admin, with_database(services, patch_target));
  router.add(Method::get, "/api/v1/overview", Role::read, reading_targets(services, get_overview));
  router.add(Method::patch, "/api/v1/suites", Role::triage, with_database(services, patch_suite));
}

}  // namespace convwatch::server
