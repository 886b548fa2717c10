#include "server/store/views/heatmap_store.h"

#include <unordered_map>

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kRows = R"(
  SELECT x.series, x.position::bigint, s.problem, l.name, l.count
  FROM results x JOIN series s ON s.id = x.series JOIN layers l ON l.id = x.layer
  WHERE x.run = $1 AND x.position > $2 ORDER BY x.position LIMIT $3)";

constexpr std::string_view kMissingRows = R"(
  SELECT DISTINCT ON (l.series) l.series, r.result_count::bigint + l.series,
         (SELECT problem FROM series WHERE id = l.series), l.name, l.count
  FROM runs r JOIN layers l ON l.suite = r.suite
  WHERE r.id = $1 AND l.series > $2 - r.result_count
    AND NOT EXISTS (SELECT FROM results WHERE run = $1 AND series = l.series)
    AND EXISTS (SELECT FROM results WHERE series = l.series AND build_date BETWEEN $4 AND r.build_date
                AND layer = l.id AND run + 0 = ANY($5) OFFSET 0)
  ORDER BY l.series, l.id DESC LIMIT $3)";

constexpr std::string_view kCells = R"(
  SELECT u.series, x.run, x.time_ms, nullif(v.code, ''), x.status
  FROM unnest($1) u (series)
  CROSS JOIN LATERAL (SELECT run, time_ms, solver, status FROM results
                      WHERE series = u.series AND build_date BETWEEN $2 AND $3 OFFSET 0) x
  LEFT JOIN solvers v ON v.id = x.solver)";

}  // namespace

std::vector<HeatmapRow> list_heatmap_rows(db::Connection& db, std::span<const Night> nights, bool missing,
                                          std::int64_t after, std::int64_t limit) {
  std::vector<HeatmapRow> rows;
  const auto add = [&](const db::Rows& found) {
    for (const db::Row& stored : found) {
      HeatmapRow& row = rows.emplace_back();
      Columns(stored).into(row.series, row.position, row.problem, row.layer, row.count);
    }
  };
  add(db.query(kRows, nights.back().id, after, limit));
  if (const std::int64_t room = limit - std::ssize(rows); missing && room > 0) {
    std::vector<Id> runs;
    runs.reserve(nights.size());
    for (const Night& night : nights) runs.push_back(night.id);
    add(db.query(kMissingRows, nights.back().id, after, room, nights.front().date, runs));
  }
  return rows;
}

void read_heatmap_cells(db::Connection& db, std::span<const Night> nights, std::span<HeatmapRow> rows) {
  std::vector<Id> series;
  std::unordered_map<Id, std::size_t> row_of;
  for (HeatmapRow& row : rows) {
    row_of[row.series] = series.size();
    series.push_back(row.series);
    row.cells.resize(nights.size());
  }
  std::unordered_map<Id, std::size_t> column_of;
  for (std::size_t i = 0; i < nights.size(); ++i) column_of[nights[i].id] = i;
  for (const db::Row& stored : db.query(kCells, series, nights.front().date, nights.back().date)) {
    Columns columns(stored);
    HeatmapRow& row = rows[row_of.at(columns.next<Id>())];
    const auto column = column_of.find(columns.next<Id>());
    if (column == column_of.end()) continue;  // a partial, excluded or branch run, or another suite's
    HeatmapCell& cell = row.cells[column->second];
    columns.into(cell.time_ms, cell.solver);
    cell.status = columns.status();
  }
}

}  // namespace convwatch::server
