#include <algorithm>
#include <cmath>

#include "server/api/facts_json.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/store/runs/result_reader.h"
#include "server/store/views/build_store.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kLayersPerPage = 10'000;

// The newest complete run that fits, on main if there is one.
std::optional<RunRecord> newest_run(db::Connection& db, RunFilter filter) {
  filter.complete_only = true;
  filter.branch = kMainBranch;
  std::vector<RunRecord> runs = list_runs(db, filter);
  if (runs.empty() && filter.build) {
    filter.branch.reset();
    runs = list_runs(db, filter);
  }
  return runs.empty() ? std::nullopt : std::optional(std::move(runs.front()));
}

// The run that `side` ("base" or "head") and its _target and _build parameters name; nothing if they are
// absent. Where several suites would do, that of the other side is preferred.
std::optional<RunRecord> find_side(const Request& request, db::Connection& db, const std::string& side,
                                   const RunRecord* other) {
  const Query& query = request.query;
  const auto name = query.text(side);
  RunFilter filter{.target = query.text(side + "_target"),
                   .suite = query.text("suite"),
                   .build = query.text(side + "_build")};
  if (name && filter.build) throw InputError(side + ": cannot be combined with " + side + "_build");
  if (!name && !filter.target && !filter.build && (other != nullptr || !query.text("target")))
    return std::nullopt;
  if (!filter.target) filter.target = query.text("target");
  if (name) {
    std::optional<RunRecord> run = find_run(db, *name);
    if (run && (!filter.target || run->target == *filter.target)) {
      request.caller.require_target(run->target);
      return run;
    }
    if (!filter.target) throw HttpError(404, side + ": there is no run " + excerpt(*name));
    filter.build = name;
  }
  if (!filter.target)
    throw InputError(side + "_target: is required with " + side + "_build, unless target is given");
  request.caller.require_target(*filter.target);

  if (other != nullptr && !filter.suite) {
    RunFilter same_suite = filter;
    same_suite.suite = other->suite;
    if (auto run = newest_run(db, same_suite)) return run;
  }
  if (auto run = newest_run(db, filter)) return run;
  throw HttpError(404, side + ": target " + excerpt(*filter.target) + " has no complete run" +
                           (filter.build ? " of build " + excerpt(*filter.build) : "") +
                           (filter.suite ? " of suite " + excerpt(*filter.suite) : ""));
}

std::optional<RunRecord> default_base(db::Connection& db, const RunRecord& head) {
  std::vector<RunRecord> runs = runs_with_ids(db, runs_before(db, head));
  if (runs.empty()) return std::nullopt;
  return std::ranges::max(runs, {},
                          [](const RunRecord& run) { return std::tuple(!run.partial, run.placed, run.id); });
}

bool status_changed(const ComparedProblem& layer) {
  return layer.base != nullptr && layer.head != nullptr && layer.base->status != layer.head->status;
}

void write_side(JsonWriter& json, db::Connection& db, const RunRecord& run) {
  write_run_fields(json.begin_object(), assess(db, run));
  json.field("environment", read_run_header(db, run).environment).end_object();
}

void write_layer(JsonWriter& json, const ComparedProblem& layer, double all_differences_ms) {
  json.begin_object().field("problem", layer.latest().problem);
  if (!layer.latest().layer.empty()) json.field("layer", layer.latest().layer);
  write_reading(json.field("count", layer.latest().count).key("base"), layer.base);
  write_reading(json.key("head"), layer.head);
  const auto if_compared = [&](double value) { return layer.ratio ? std::optional(value) : std::nullopt; };
  json.field("change", layer.change)
      .field("ratio", layer.ratio)
      .field("delta_ms", if_compared(layer.difference_ms))
      .field("share", if_compared(all_differences_ms > 0 ? layer.difference_ms / all_differences_ms : 0))
      .end_object();
}

Response get_compare(const Request& request, db::Connection& db) {
  request.query.allow_only({"base", "head", "target", "suite", "base_target", "base_build", "head_target",
                            "head_build", "facts", "limit", "cursor"});
  const Page page = read_page(request, 1, kLayersPerPage, kLayersPerPage);
  const std::optional<RunRecord> head = find_side(request, db, "head", nullptr);
  if (!head) throw InputError("head: is required, unless target or head_target is given");
  std::optional<RunRecord> base = find_side(request, db, "base", &*head);
  if (!base) base = default_base(db, *head);
  if (!base) throw HttpError(404, "base: run " + excerpt(head->uid) + " has no earlier complete run on main");

  const std::vector<ResultSummary> base_results = read_summaries(db, base->id);
  const std::vector<ResultSummary> head_results = read_summaries(db, head->id);
  Comparison comparison = compare_results(base_results, head_results);
  std::vector<ComparedProblem>& layers = comparison.problems;
  std::ranges::stable_sort(layers, std::greater(), [](const ComparedProblem& layer) {
    return std::tuple(status_changed(layer), layer.ratio.has_value(), std::abs(layer.difference_ms));
  });
  double all_differences_ms = 0;
  for (const ComparedProblem& layer : layers) all_differences_ms += std::abs(layer.difference_ms);

  JsonWriter json;
  write_side(json.begin_object().key("base"), db, *base);
  write_side(json.key("head"), db, *head);
  json.field("base_ms", comparison.base_ms).field("head_ms", comparison.head_ms).key("layers").begin_array();
  const std::int64_t first = cursor_id(page).value_or(0);
  const std::int64_t end = std::min(first + page.limit, std::ssize(layers));
  ProblemList problems(request);
  for (std::int64_t i = first; i < end; ++i) {
    write_layer(json, layers[i], all_differences_ms);
    problems.add(layers[i].latest().problem);
  }
  problems.write(json.end_array())
      .field("next", end < std::ssize(layers) ? std::optional(cursor_of({end})) : std::nullopt);
  return json_response(json.end_object().take());
}

}  // namespace

void add_compare_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/compare", Role::read, with_database(services, get_compare));
}

}  // namespace convwatch::server
