#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/detect/grouping.h"
#include "server/store/ids.h"
#include "server/store/line.h"

// All of these need the lock of the incidents' target.
namespace convwatch::server {

// Regressions that are alike in all that grouping looks at, and are in the same incident.
struct FindingClass {
  Finding sample;
  std::optional<std::int64_t> incident;
  std::vector<std::int64_t> ids;
};

// Of those that began at the builds.
std::vector<FindingClass> read_finding_classes(db::Connection& db, std::string_view branch,
                                               std::span<const Id> builds);

struct IncidentPlace {
  std::int64_t id = 0;
  Id first_bad = 0;
  Cause cause = Cause::slowdown;
  bool ruled = false;
};

// Those that begin at the builds, and those of `named` that are withdrawn.
std::vector<IncidentPlace> read_incident_places(db::Connection& db, std::string_view branch,
                                                std::span<const Id> builds,
                                                std::span<const std::int64_t> named);

std::int64_t insert_incident(db::Connection& db, const Line& line, Id first_bad, Cause cause);
void move_incident(db::Connection& db, std::int64_t incident, Id first_bad, Cause cause);
void join_incident(db::Connection& db, std::int64_t incident, std::span<const std::int64_t> findings);

// Those that begin at one of the builds.
std::vector<std::int64_t> incidents_at(db::Connection& db, std::string_view branch,
                                       std::span<const Id> builds);

// Those that have a finding on one of the series which is not fixed.
std::vector<std::int64_t> incidents_open_on(db::Connection& db, std::string_view branch,
                                            std::span<const Id> series);

struct IncidentStatus {
  FindingState state = FindingState::open;
  Confidence confidence = Confidence::suspected;

  bool is_alarm() const { return state == FindingState::open && confidence == Confidence::confirmed; }
};

struct SettledIncident {
  std::int64_t id = 0;
  IncidentStatus before;
  IncidentStatus now;
  bool withdrawn = false;
  bool retracted = false;  // it has raised an alarm, but a control or an exclusion has left only suspicions
  bool inherited = false;  // its branch has added nothing to what was known at its fork
  std::string summary;     // as last written
};

// Derives the incidents' states and their suites' costs from their findings. Their summaries become stale.
std::vector<SettledIncident> settle_incidents(db::Connection& db, std::span<const std::int64_t> incidents);

std::vector<std::int64_t> stale_incidents(db::Connection& db, Id target, std::int64_t limit);
void save_summary(db::Connection& db, std::int64_t incident, const std::optional<std::string>& summary);

}  // namespace convwatch::server
