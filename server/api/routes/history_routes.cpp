#include "server/api/facts_json.h"
#include "server/api/former_names.h"
#include "server/api/route_support.h"
#include "server/api/run_json.h"
#include "server/store/targets/histories.h"
#include "server/store/views/history_store.h"
#include "server/support/csv_writer.h"
#include "server/tracking/views/baselines.h"

namespace convwatch::server {
namespace {

enum class Format { json, csv };

constexpr auto names_of(Format) {
  return std::array{"json", "csv"};
}

constexpr std::int64_t kPointsPerPage = 1'000;
constexpr std::int64_t kMostPoints = 100'000;

HistoryQuery read_query(const Query& query, const Page& page) {
  HistoryQuery history{.target = query.required("target"),
                       .branch = query.text("branch").value_or(std::string(kMainBranch)),
                       .problem = query.text("problem"),
                       .suite = query.text("suite"),
                       .layer = query.text("layer"),
                       .direction = query.choice<Direction>("direction"),
                       .since = query.timestamp("since"),
                       .until = query.timestamp("until"),
                       .limit = page.limit + 1};
  if (!history.problem && !history.layer && !history.suite) {
    throw InputError("problem: is required, unless layer or suite is given");
  }
  if (const auto run = cursor_id(page)) history.after = PointKey{*run, *cursor_id(page, 1)};
  if (const auto last = query.integer("last", 1, kMostPoints)) {
    if (history.after || query.text("limit"))
      throw InputError("last: cannot be combined with limit or cursor");
    history.limit = *last;
    history.newest = true;
  }
  return history;
}

bool wants_baselines(const Query& query, const HistoryQuery& history, bool tracked, bool csv) {
  if (!query.boolean("baseline").value_or(false)) return false;
  if (!history.problem) throw InputError("baseline: needs problem");
  if (!tracked) throw InputError("baseline: only main and tracked branches have one");
  if (csv) throw InputError("baseline: cannot be combined with format=csv");
  return true;
}

Response as_json(const Request& request, const std::vector<HistoryPoint>& points, const Baselines& baselines,
                 const std::optional<std::string>& next) {
  JsonWriter json;
  json.reserve(320 * points.size());
  json.begin_object().key("points").begin_array();
  ProblemList problems(request);
  if (!points.empty()) problems.add(request.query.text("problem").value_or(""));
  for (const HistoryPoint& point : points) {
    problems.add(point.problem);
    json.begin_object().field("run", point.run).field("build", point.build).field("date", point.date);
    write_reading_fields(json, point.status, point.time_ms, point.solver, point.error);
    json.field("min_ms", point.min_ms).field("max_ms", point.max_ms);
    if (!point.version.empty()) json.field("version", point.version);
    if (!point.problem.empty()) json.field("problem", point.problem);
    if (const auto baseline = baselines.by_run.find(point.key.run); baseline != baselines.by_run.end()) {
      json.field("baseline_ms", baseline->second);
    }
    json.end_object();
  }
  problems.write(json.end_array());
  if (baselines.next) json.field("baseline_ms", baselines.next);
  return json_response(json.field("next", next).end_object().take());
}

Response as_csv(const HistoryQuery& query, const std::vector<HistoryPoint>& points) {
  CsvWriter csv;
  csv.row("target", "problem", "run", "build", "date", "commit", "version", "status", "solver_id",
          "solver_name", "solver_config", "time_ms", "min_ms", "max_ms", "error_metric", "error", "layer",
          "count", "suite", "card", "partial", "build_date");
  for (const HistoryPoint& point : points) {
    const std::optional<NumericalError>& error = point.error;
    const PointPlace& place = point.place;
    csv.row(query.target, query.problem.value_or(point.problem), point.run, point.build, point.date,
            point.commit, point.version, point.status, point.solver.id, point.solver.name,
            point.solver.config, point.time_ms, point.min_ms, point.max_ms,
            error ? std::optional(error->metric) : std::nullopt,
            error ? std::optional(error->value) : std::nullopt, place.layer, place.count, place.suite,
            place.card, place.partial, place.build_date);
  }
  return csv_response(csv.take(), "history.csv");
}

// CSV has no place for `next`, so it goes into a Link header.
std::string next_link(const Request& request, const std::string& cursor) {
  std::string link = "</api/v1/history?";
  for (const auto& [name, value] : request.query.values()) {
    if (name != "cursor")
      link.append(percent_encode(name)).append("=").append(percent_encode(value)).append("&");
  }
  return link + "cursor=" + percent_encode(cursor) + ">; rel=\"next\"";
}

Response get_history(const Request& request, db::Connection& db) {
  request.query.allow_only({"target", "problem", "suite", "layer", "direction", "branch", "inherited",
                            "since", "until", "last", "baseline", "format", "facts", "limit", "cursor"});
  const bool csv = request.query.choice<Format>("format") == Format::csv;
  const Page page = read_page(request, 2, csv ? kMostPoints : kPointsPerPage, kMostPoints);
  HistoryQuery query = read_query(request.query, page);
  query.placed = csv;
  request.caller.require_target(query.target);
  const Line line = find_line(db, query.target, request.query.text("branch")).value_or(Line{0, query.branch});
  query.branch = line.branch;
  if (request.query.boolean("inherited").value_or(false)) query.inherited = inherited_builds(db, line);
  const Baselines baselines = wants_baselines(request.query, query, has_history(db, line), csv)
                                  ? read_baselines(db, query.target, query.branch, *query.problem)
                                  : Baselines{};
  std::vector<HistoryPoint> points = read_history(db, query);
  const auto cursor = [](const HistoryPoint& point) {
    return cursor_of({point.key.run, point.key.position});
  };
  const auto next = query.newest ? std::nullopt : close_page(points, page.limit, cursor);
  if (!csv) return as_json(request, points, baselines, next);
  Response response = as_csv(query, points);
  if (next) response.headers.emplace_back("Link", next_link(request, *next));
  return response;
}

}  // namespace

void add_history_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/history", Role::read, reading_targets(services, get_history));
}

}  // namespace convwatch::server
