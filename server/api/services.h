#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/http/router.h"
#include "server/store/db/pool.h"
#include "server/support/metrics.h"

namespace convwatch::server {

class MemoryCache;

// Runs at start and then once a period, on every server that shares the database. A failure is logged.
struct PeriodicTask {
  std::string name;
  std::chrono::milliseconds period;
  std::function<void(const std::stop_token&)> run;
};

struct AccessPolicy {
  bool tokens = true;  // false under --no-auth
  bool private_reads = false;
};

// What handlers work with. It outlives them, so they may capture it by reference.
struct Services {
  db::Pool& pool;
  MemoryCache& cache;
  Metrics& metrics;
  std::vector<PeriodicTask> tasks;
  AccessPolicy access;
};

// Each server/api/NAME_routes.cpp defines
//   void add_NAME_routes(Router& router, Services& services);
// which adds its routes, gauges and tasks. CMake writes this function, which calls them all.
void add_all_routes(Router& router, Services& services);

}  // namespace convwatch::server
