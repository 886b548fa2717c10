#include <algorithm>
#include <cmath>

#include "server/api/facts_json.h"
#include "server/api/former_names.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/store/runs/shard_store.h"
#include "server/tracking/views/comparison_sides.h"
#include "server/tracking/views/whole_runs.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kLayersPerPage = 10'000;
constexpr std::int64_t kAlwaysInFull = 200;  // the first layers of a brief answer

struct NamedSide {
  Side runs;
  bool one_run = false;  // it was named by a run's id; a shard stands for its complete set
};

bool is_named(const Query& query, const std::string& side) {
  return query.text(side) || query.text(side + "_target") || query.text(side + "_build") ||
         query.text(side + "_branch");
}

// What `side`, "base" or "head", and its _target, _build and _branch parameters name.
NamedSide read_side(const Request& request, db::Connection& db, const std::string& side) {
  const Query& query = request.query;
  const auto own_or_shared = [&](const std::string& name) {
    const auto own = query.text(side + "_" + name);
    return own ? own : query.text(name);
  };
  const auto name = query.text(side);
  const auto target = own_or_shared("target");
  auto label = query.text(side + "_build");
  if (name && label) throw InputError(side + ": cannot be combined with " + side + "_build");
  if (name) {
    const std::optional<RunRecord> run = find_run(db, *name);
    if (run && (!target || run->target == *target)) {
      request.caller.require_target(run->target);
      const auto sets = read_shard_sets(db, std::array{run->id});
      return {Side{{run->suite, sets.empty() ? std::vector{*run} : runs_with_ids(db, sets.at(run->id))}},
              true};
    }
    if (!target) throw HttpError(404, side + ": there is no run " + excerpt(*name));
    label = name;
  }
  if (!target) {
    throw InputError(side + "_target: is required with " + side + (label ? "_build" : "_branch") +
                     ", unless target is given");
  }
  request.caller.require_target(*target);
  const SideFilter filter{*target, own_or_shared("branch"), query.text("suite"), label};
  Side runs = find_side(db, filter);
  if (!runs.empty()) return {std::move(runs)};
  throw HttpError(404, side + ": target " + excerpt(*target) + " has no run" +
                           (label ? " of build " + excerpt(*label) : "") +
                           (filter.suite ? " of suite " + excerpt(*filter.suite) : "") +
                           (filter.branch ? " on branch " + excerpt(*filter.branch) : ""));
}

// A run is of one suite, so the other side's other suites are not asked for.
void narrow(NamedSide& side, const NamedSide& other) {
  const std::string& suite = other.runs.begin()->first;
  if (other.one_run && side.runs.contains(suite))
    std::erase_if(side.runs, [&](const auto& entry) { return entry.first != suite; });
}

// The head's newest run, of a suite that the base has if there is one, and the base's run for it.
std::pair<const RunRecord*, const RunRecord*> headers_of(const std::vector<SuitePair>& suites) {
  const auto rank = [](const RunRecord* own, const RunRecord* other) {
    return std::tuple(own != nullptr, other != nullptr, own != nullptr ? own->placed : Timestamp());
  };
  const SuitePair& newest =
      *std::ranges::max_element(suites, {}, [&](const SuitePair& s) { return rank(s.head, s.base); });
  if (newest.base != nullptr) return {newest.base, newest.head};
  return {
      std::ranges::max_element(suites, {}, [&](const SuitePair& s) { return rank(s.base, s.head); })->base,
      newest.head};
}

bool status_changed(const ComparedProblem& layer) {
  return layer.base != nullptr && layer.head != nullptr && layer.base->status != layer.head->status;
}

void write_side(JsonWriter& json, db::Connection& db, const RunRecord& run) {
  write_run_fields(json.begin_object(), assess_wholes(db, {run}).front());
  json.field("environment", read_run_header(db, run).environment).end_object();
}

void write_suites(JsonWriter& json, const std::vector<SuitePair>& suites, const Comparison& comparison) {
  const std::map<std::string_view, SuiteTotals> totals = totals_by_suite(comparison);
  const auto id_of = [](const RunRecord* run) {
    return run != nullptr ? std::optional(run->uid) : std::nullopt;
  };
  json.begin_array();
  for (const SuitePair& pair : suites) {
    const auto found = totals.find(pair.suite);
    const bool timed = found != totals.end();
    json.begin_object().field("suite", pair.suite);
    json.field("base_ms", timed ? std::optional(found->second.base_ms) : std::nullopt);
    json.field("head_ms", timed ? std::optional(found->second.head_ms) : std::nullopt);
    json.field("base_run", id_of(pair.base)).field("head_run", id_of(pair.head));
    write_shards(json, "base_missing_shards", pair.base_lacks);
    write_shards(json, "head_missing_shards", pair.head_lacks);
    json.end_object();
  }
  json.end_array();
}

void write_layer(JsonWriter& json, const ComparedProblem& layer) {
  json.begin_object().field("suite", layer.latest().suite).field("problem", layer.latest().problem);
  if (!layer.latest().layer.empty()) json.field("layer", layer.latest().layer);
  write_reading(json.field("count", layer.latest().count).key("base"), layer.base);
  write_reading(json.key("head"), layer.head);
  const auto if_compared = [&](double value) { return layer.ratio ? std::optional(value) : std::nullopt; };
  json.field("change", layer.change)
      .field("ratio", layer.ratio)
      .field("delta_ms", if_compared(layer.difference_ms))
      .field("share", if_compared(layer.share));
  if (!layer.kernel_change.empty()) {
    json.field("kernel_change", layer.kernel_change);
    json.key("base_kernels").raw(kernels_json(layer.base->kernels));
    json.key("head_kernels").raw(kernels_json(layer.head->kernels));
  }
  json.end_object();
}

bool is_steady(const ComparedProblem& layer) {
  return layer.ratio && layer.base->solver == layer.head->solver && layer.kernel_change.empty();
}

void write_steady(JsonWriter& json, const std::vector<const ComparedProblem*>& layers) {
  json.begin_array();
  for (const ComparedProblem* layer : layers)
    json.begin_object().field("problem", layer->latest().problem).field("ratio", layer->ratio).end_object();
  json.end_array();
}

Response get_compare(const Request& request, db::Connection& db) {
  const Query& query = request.query;
  query.allow_only({"base", "head", "target", "suite", "branch", "base_target", "base_build", "base_branch",
                    "head_target", "head_build", "head_branch", "brief", "facts", "limit", "cursor"});
  const Page page = read_page(request, 1, kLayersPerPage, kLayersPerPage);
  if (!is_named(query, "head") && !query.text("target"))
    throw InputError("head: is required, unless target or head_target is given");
  const db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  NamedSide head = read_side(request, db, "head");
  NamedSide base =
      is_named(query, "base") ? read_side(request, db, "base") : NamedSide{baseline_side(db, head.runs)};
  if (base.runs.empty())
    throw HttpError(404,
                    "base: run " + excerpt(shown_run(head.runs.begin()->second).uid) + " has no baseline");
  narrow(base, head);
  narrow(head, base);

  const PairedSides paired = pair_sides(db, base.runs, head.runs);
  Comparison comparison = compare_results(paired.base, paired.head);
  std::vector<ComparedProblem>& layers = comparison.problems;
  std::ranges::stable_sort(layers, std::greater(), [](const ComparedProblem& layer) {
    return std::tuple(status_changed(layer), layer.ratio.has_value(), std::abs(layer.difference_ms));
  });

  JsonWriter json;
  const auto [base_run, head_run] = headers_of(paired.suites);
  write_side(json.begin_object().key("base"), db, *base_run);
  write_side(json.key("head"), db, *head_run);
  json.field("base_ms", comparison.base_ms).field("head_ms", comparison.head_ms);
  write_suites(json.key("suites"), paired.suites, comparison);
  json.key("layers").begin_array();
  const std::int64_t first = cursor_id(page).value_or(0);
  const std::int64_t end = std::min(first + page.limit, std::ssize(layers));
  ProblemList problems(request);
  const bool brief = query.boolean("brief").value_or(false);
  std::vector<const ComparedProblem*> steady;
  for (std::int64_t i = first; i < end; ++i) {
    if (brief && i >= kAlwaysInFull && is_steady(layers[i])) {
      steady.push_back(&layers[i]);
    } else {
      write_layer(json, layers[i]);
    }
    problems.add(layers[i].latest().problem);
  }
  json.end_array();
  if (brief) write_steady(json.key("steady"), steady);
  problems.write(json).field("next",
                             end < std::ssize(layers) ? std::optional(cursor_of({end})) : std::nullopt);
  return json_response(json.end_object().take());
}

}  // namespace

void add_compare_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/compare", Role::read, reading_targets(services, get_compare));
}

}  // namespace convwatch::server
