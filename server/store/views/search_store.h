#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/comparison.h"
#include "server/store/runs/run_store.h"

namespace convwatch::server {

struct SearchQuery {
  std::optional<std::string> target;
  TargetPatterns visible;
  std::optional<std::vector<std::string>> problems;  // exact keys, any of which will do
  // Each must occur in the problem, a name of the layer, or the latest solver's id or name. ASCII case is
  // ignored.
  std::vector<std::string> words;
  Id after = 0;  // the last series of the previous page
  std::int64_t limit = 1;
};

struct SeriesMatch {
  Id id = 0;
  std::string target;
  std::string problem;
  std::string layer;
  std::optional<ResultSummary> latest;  // on main; only its measurement is set
};

// In the order in which the series first appeared.
std::vector<SeriesMatch> search_series(db::Connection& db, const SearchQuery& query);

}  // namespace convwatch::server
