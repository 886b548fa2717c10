#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/comparison.h"
#include "server/store/runs/run_store.h"

namespace convwatch::server {

struct SearchQuery {
  std::optional<std::string> target;
  std::optional<std::string> branch;
  TargetPatterns visible;
  std::optional<std::vector<std::string>> problems;  // exact keys, any of which will do
  Id after = 0;                                      // the last series of the previous page
  std::int64_t limit = 1;
};

struct SeriesMatch {
  Id id = 0;
  std::string target;
  std::string problem;
  std::string names;  // all that suites have given it, one to a line
};

// In the order in which the series first appeared.
std::vector<SeriesMatch> list_series(db::Connection& db, const SearchQuery& query);

// On the branch that is asked for, with what it inherited, or else on the target's default one.
struct LatestResult {
  std::string layer;
  std::optional<ResultSummary> reading;  // only its measurement is set
  Solver former;  // the last other solver in the 30 days before; its id is empty if there is none
};

// In the order of the series.
std::vector<LatestResult> read_latest(db::Connection& db, std::span<const Id> series,
                                      const std::optional<std::string>& branch, bool with_former);

// The id and name of every solver, one to a line.
std::string all_solver_names(db::Connection& db);

}  // namespace convwatch::server
