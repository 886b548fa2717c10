#pragma once

#include <optional>
#include <vector>

#include "protocol/timestamp.h"

namespace convwatch::server {

struct Schedule {
  Timestamp last;  // the newest arrival
  Timestamp due;
  Timestamp late;  // `due` and some grace
};

// When a suite's next run should come, from the times at which its recent ones reached the server, in any
// order. Nothing unless they came regularly over several days, which a backfill or a one-off target does not.
std::optional<Schedule> infer_schedule(std::vector<Timestamp> arrivals);

struct DatedArrival {
  Timestamp date;  // the run's own
  Timestamp received;
};

// When those runs arrived that were news: a backfill says nothing about whether the nightly is alive.
std::vector<Timestamp> timely_arrivals(std::vector<DatedArrival> runs);

}  // namespace convwatch::server
