#include "server/api/facts_json.h"
#include "server/api/former_names.h"
#include "server/api/route_support.h"
#include "server/explain/layer_filter.h"
#include "server/store/targets/histories.h"
#include "server/tracking/views/baselines.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kNights = 30;
constexpr std::int64_t kMostNights = 1'000;
constexpr std::int64_t kMostRows = 1'000;
constexpr std::int64_t kRowsPerLook = 5'000;  // where a filter may pass over most

// Up to one more than the page holds, without cells.
std::vector<HeatmapRow> matching_rows(db::Connection& db, std::span<const Night> nights, bool missing,
                                      std::span<const std::string> words, const Page& page) {
  std::vector<HeatmapRow> rows;
  const std::int64_t batch = words.empty() ? page.limit + 1 : kRowsPerLook;
  for (std::int64_t after = cursor_id(page).value_or(-1); !nights.empty();) {
    const std::vector<HeatmapRow> found = list_heatmap_rows(db, nights, missing, after, batch);
    for (const HeatmapRow& row : found) {
      if (words_not_in_layer(words, row.layer, row.problem).empty()) rows.push_back(row);
      if (std::ssize(rows) > page.limit) return rows;
    }
    if (std::ssize(found) < batch) break;
    after = found.back().position;
  }
  return rows;
}

void write_row(JsonWriter& json, const HeatmapRow& row, bool with_baselines) {
  const auto write_cells = [&](std::string_view name, auto member) {
    json.key(name).begin_array();
    for (const HeatmapCell& cell : row.cells) json.value(cell.*member);
    json.end_array();
  };
  json.begin_object().field("problem", row.problem).field("count", row.count);
  if (!row.layer.empty()) json.field("layer", row.layer);
  write_cells("time_ms", &HeatmapCell::time_ms);
  write_cells("solver", &HeatmapCell::solver);
  write_cells("status", &HeatmapCell::status);
  if (with_baselines) write_cells("baseline_ms", &HeatmapCell::baseline_ms);
  json.end_object();
}

Response get_heatmap(const Request& request, db::Connection& db) {
  const Query& query = request.query;
  query.allow_only(
      {"target", "suite", "branch", "last", "until", "q", "baseline", "missing", "facts", "limit", "cursor"});
  const std::string target = query.required("target");
  request.caller.require_target(target);
  const Page page = read_page(request, 1, 100, kMostRows);
  const std::int64_t last = query.integer("last", 1, kMostNights).value_or(kNights);
  const std::optional<Timestamp> until = query.timestamp("until");
  const bool with_baselines = query.boolean("baseline").value_or(false);

  const db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  const Line line = find_line(db, target, query.text("branch")).value_or(Line{});
  std::vector<Night> nights;
  if (const auto suite = find_suite(db, target, query.required("suite")))
    nights = last_nights(db, *suite, line.branch, last, until);
  std::vector<HeatmapRow> rows = matching_rows(db, nights, query.boolean("missing").value_or(false),
                                               filter_words(query.text("q").value_or("")), page);
  const auto next =
      close_page(rows, page.limit, [](const HeatmapRow& row) { return cursor_of({row.position}); });
  if (!rows.empty()) read_heatmap_cells(db, nights, rows);
  if (with_baselines) add_baselines(db, target, line, nights, rows);

  JsonWriter json;
  json.begin_object().key("runs").begin_array();
  for (const Night& night : nights)
    json.begin_object()
        .field("run", night.run)
        .field("build", night.build)
        .field("date", night.date)
        .end_object();
  json.end_array().key("rows").begin_array();
  ProblemList problems(request);
  for (const HeatmapRow& row : rows) {
    write_row(json, row, with_baselines);
    problems.add(row.problem);
  }
  return json_response(problems.write(json.end_array()).field("next", next).end_object().take());
}

}  // namespace

void add_heatmap_routes(Router& router, Services& services) {
  router.add(Method::get, "/api/v1/heatmap", Role::read, reading_targets(services, get_heatmap));
}

}  // namespace convwatch::server
