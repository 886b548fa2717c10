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
  std::optional<Status> status;       // none where the night has no result
};

struct HeatmapRow {
  std::int32_t position = 0;  // in the newest night
  std::string problem;
  std::string layer;
  std::int64_t count = 1;
  std::vector<HeatmapCell> cells;  // one for each night
};

// The results of the newest night after position `after`, whose layer or problem holds `text` in any case,
// across all the nights. There must be a night.
std::vector<HeatmapRow> read_heatmap(db::Connection& db, std::span<const Night> nights, std::string_view text,
                                     std::int32_t after, std::int64_t limit);

}  // namespace convwatch::server
