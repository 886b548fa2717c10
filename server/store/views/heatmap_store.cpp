#include "server/store/views/heatmap_store.h"

#include <unordered_map>

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kRows = R"(
  SELECT x.series, x.position, s.problem, l.name, l.count
  FROM results x JOIN series s ON s.id = x.series JOIN layers l ON l.id = x.layer
  WHERE x.run = $1 AND x.position > $2
    AND (strpos(lower(s.problem), lower($3 COLLATE "C")) > 0 OR strpos(lower(l.name), lower($3 COLLATE "C")) > 0)
  ORDER BY x.position LIMIT $4)";

constexpr std::string_view kCells = R"(
  SELECT u.series, x.run, x.time_ms, nullif(v.code, ''), x.status
  FROM unnest($1) u (series)
  CROSS JOIN LATERAL (SELECT run, time_ms, solver, status FROM results
                      WHERE series = u.series AND build_date BETWEEN $2 AND $3 OFFSET 0) x
  LEFT JOIN solvers v ON v.id = x.solver)";

}  // namespace

std::vector<HeatmapRow> read_heatmap(db::Connection& db, std::span<const Night> nights, std::string_view text,
                                     std::int32_t after, std::int64_t limit) {
  std::vector<HeatmapRow> rows;
  std::vector<Id> series;
  std::unordered_map<Id, std::size_t> row_of;
  for (const db::Row& stored : db.query(kRows, nights.back().id, after, text, limit)) {
    Columns columns(stored);
    series.push_back(columns.next<Id>());
    row_of[series.back()] = rows.size();
    HeatmapRow& row = rows.emplace_back();
    columns.into(row.position, row.problem, row.layer, row.count);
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
  return rows;
}

}  // namespace convwatch::server
