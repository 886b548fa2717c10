#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/store/db/connection.h"

// Figures by target, for monitoring. They cover the 1,000 targets with the newest builds, which bounds the
// labels.
namespace convwatch::server {

struct FleetCount {
  std::map<std::string, std::string> labels;  // target, and what else the figure is split by
  double value = 0;
};

// Open and acknowledged findings, by kind and confidence.
std::vector<FleetCount> count_open_regressions(db::Connection& db);

// These give 0 for a target that has none. Incidents are split by state and confidence.
std::vector<FleetCount> count_open_incidents(db::Connection& db);
std::vector<FleetCount> count_late_nightlies(db::Connection& db);

// When the run of the target's newest build arrived, in Unix time.
std::vector<FleetCount> last_run_times(db::Connection& db);

}  // namespace convwatch::server
