#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/ops/terms.h"
#include "protocol/run.h"
#include "server/store/ids.h"

namespace convwatch::server {

// One result of one run.
struct PointKey {
  Id run = 0;
  std::int32_t position = 0;
};

struct HistoryQuery {
  std::string target;
  std::string branch{kMainBranch};
  std::vector<Id> inherited;  // builds of other branches that count too
  std::optional<std::string> problem;
  std::optional<std::string> suite;  // of the run
  std::optional<std::string> layer;
  std::optional<Direction> direction;
  std::optional<Timestamp> since;  // build dates, both inclusive
  std::optional<Timestamp> until;
  std::optional<PointKey> after;
  std::int64_t limit = 1;
  bool newest = false;  // keep the newest `limit` points, not the oldest
  bool placed = false;  // give each point's place too
};

// Where a point stands in its run and its build: all that a step time is summed by.
struct PointPlace {
  std::string layer;
  std::optional<std::int64_t> count;
  std::string suite;
  std::string card;
  bool partial = false;
  Timestamp build_date;  // of the build's first run
};

struct HistoryPoint {
  PointKey key;
  std::string run;
  std::string build;
  Timestamp date;
  std::string commit;
  std::string version;
  std::string problem;  // empty where the query names one
  std::optional<double> time_ms;
  std::optional<double> min_ms;
  std::optional<double> max_ms;
  Status status = Status::ok;
  Solver solver;
  std::optional<NumericalError> error;
  PointPlace place;
};

// Oldest build first, in an order that does not depend on arrival. Excluded runs are left out.
std::vector<HistoryPoint> read_history(db::Connection& db, const HistoryQuery& query);

struct SeriesKey {
  Id target = 0;
  Id series = 0;
};

std::optional<SeriesKey> find_series(db::Connection& db, std::string_view target, std::string_view problem);

}  // namespace convwatch::server
