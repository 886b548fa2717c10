#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "server/store/line.h"
#include "server/store/views/heatmap_store.h"

namespace convwatch::server {

// The times that the detector has expected of one series on a branch.
struct Baselines {
  std::unordered_map<Id, double> by_run;  // what the run's build was judged against
  std::optional<double> next;             // what the next build will be
};

// Folds the series from its first build, with the present rulings and thresholds. Empty for an unknown
// series.
Baselines read_baselines(db::Connection& db, const std::string& target, const std::string& branch,
                         const std::string& problem);

// Gives each cell the same figure, folding from the last checkpoint before the nights.
void add_baselines(db::Connection& db, const std::string& target, const Line& line,
                   std::span<const Night> nights, std::span<HeatmapRow> rows);

}  // namespace convwatch::server
