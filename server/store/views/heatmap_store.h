#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/views/overview_store.h"

namespace convwatch::server {

struct HeatmapCell {
  std::optional<double> time_ms;
  std::optional<std::string> solver;  // its id
  std::optional<double> baseline_ms;
  std::optional<Status> status;  // none where the night has no result
};

struct HeatmapRow {
  std::int64_t position = 0;  // in the newest night; past its end for a problem that it lacks
  Id series = 0;
  std::string problem;
  std::string layer;
  std::int64_t count = 1;
  std::vector<HeatmapCell> cells;  // one for each night
};

// The rows after position `after`, without cells: the results of the newest night and then, with `missing`,
// the problems that only earlier nights have. There must be a night.
std::vector<HeatmapRow> list_heatmap_rows(db::Connection& db, std::span<const Night> nights, bool missing,
                                          std::int64_t after, std::int64_t limit);

// All but their baselines.
void read_heatmap_cells(db::Connection& db, std::span<const Night> nights, std::span<HeatmapRow> rows);

}  // namespace convwatch::server
