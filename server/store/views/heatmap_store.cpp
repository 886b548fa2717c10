#include "server/store/views/heatmap_store.h"

#include <algorithm>
#include <unordered_map>

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

// The positions of a shard's results follow those of the shards before it.
constexpr std::string_view kRows = R"(
  SELECT x.series, r.first + x.position, (SELECT problem FROM series WHERE id = x.series), l.name, l.count
  FROM (SELECT id, sum(result_count) OVER (ORDER BY shard) - result_count AS first FROM runs WHERE id = ANY($1)) r
  CROSS JOIN LATERAL (SELECT series, layer, position FROM results WHERE run = r.id AND position > $2 - r.first
                      ORDER BY position LIMIT $3) x
  CROSS JOIN LATERAL (SELECT name, count FROM layers WHERE id = x.layer OFFSET 0) l
  ORDER BY 2 LIMIT $3)";

constexpr std::string_view kMissingRows = R"(
  SELECT DISTINCT ON (l.series) l.series, r.result_count + l.series,
         (SELECT problem FROM series WHERE id = l.series), l.name, l.count
  FROM (SELECT min(suite) AS suite, sum(result_count) AS result_count, max(build_date) AS build_date
        FROM runs WHERE id = ANY($1)) r
  JOIN layers l ON l.suite = r.suite
  WHERE l.series > $2 - r.result_count
    AND NOT EXISTS (SELECT FROM results WHERE run = ANY($1) AND series = l.series)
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
  add(db.query(kRows, nights.back().parts, after, limit));
  if (const std::int64_t room = limit - std::ssize(rows); missing && room > 0) {
    std::vector<Id> runs;
    for (const Night& night : nights) runs.insert(runs.end(), night.parts.begin(), night.parts.end());
    add(db.query(kMissingRows, nights.back().parts, after, room, nights.front().date, runs));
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
  for (std::size_t i = 0; i < nights.size(); ++i) {
    for (const Id run : nights[i].parts) column_of[run] = i;
  }
  const Timestamp until = std::ranges::max(nights, {}, &Night::last_date).last_date;
  for (const db::Row& stored : db.query(kCells, series, nights.front().date, until)) {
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
