#include "protocol/version.h"
#include "server/api/services.h"
#include "server/store/db/migrate.h"
#include "server/store/views/fleet_counts.h"

namespace convwatch::server {
namespace {

using Samples = std::vector<Metrics::Sample>;

constexpr auto kProbePatience = std::chrono::seconds(10);

Response plain(std::string text) {
  return {200, "text/plain; charset=utf-8", std::move(text)};
}

// Throws db::Error unless this server can work with the database.
void probe(db::Pool& pool) {
  const auto db = pool.acquire();
  db->set_patience(kProbePatience);
  db::check_schema(*db);
}

Response readiness(db::Pool& pool) {
  try {
    probe(pool);
  } catch (const db::Unavailable&) {
    throw;
  } catch (const db::Error& error) {
    throw HttpError(503, error.what());
  }
  return plain("ready\n");
}

Samples database_up(db::Pool& pool) {
  try {
    probe(pool);
    return {{.value = 1}};
  } catch (const db::Error&) {
    return {{.value = 0}};
  }
}

void add_gauges(Metrics& metrics, db::Pool& pool) {
  metrics.add_gauge({"convwatch_build_info", "The server's version, as a label."}, [] {
    return Samples{{{{"version", std::string(version())}}, 1}};
  });
  metrics.add_gauge({"convwatch_database_up", "Whether the database answers."},
                    [&pool] { return database_up(pool); });

  const auto add_fleet_gauge = [&](const Metrics::Name& name,
                                   std::vector<FleetCount> (*read)(db::Connection&)) {
    metrics.add_gauge(name, [&pool, read] {
      const auto db = pool.acquire();
      db->set_patience(kProbePatience);
      Samples samples;
      for (FleetCount& count : read(*db)) samples.push_back({std::move(count.labels), count.value});
      return samples;
    });
  };
  add_fleet_gauge({"convwatch_open_regressions", "Regressions that are open or acknowledged."},
                  count_open_regressions);
  add_fleet_gauge({"convwatch_open_incidents", "Incidents that are open or acknowledged."},
                  count_open_incidents);
  add_fleet_gauge({"convwatch_late_nightlies", "Suites whose nightly run is overdue."}, count_late_nightlies);
  add_fleet_gauge({"convwatch_last_run_timestamp_seconds", "When the run of the newest build arrived."},
                  last_run_times);
}

}  // namespace

void add_monitoring_routes(Router& router, Services& services) {
  add_gauges(services.metrics, services.pool);
  router.add_immediate("/healthz", [](Request&) { return plain("ok\n"); });
  router.add(Method::get, "/readyz", Role::none, [&services](Request&) { return readiness(services.pool); });
  router.add(Method::get, "/metrics", Role::read, [&services](Request& request) {
    request.caller.require_all_targets();
    return Response{200, "text/plain; version=0.0.4; charset=utf-8", services.metrics.render()};
  });
}

}  // namespace convwatch::server
