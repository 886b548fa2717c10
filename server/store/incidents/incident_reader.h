#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/detect/incident_facts.h"
#include "server/store/findings/finding_record.h"

namespace convwatch::server {

struct IncidentRecord {
  std::int64_t id = 0;
  Id target_id = 0;
  std::string target;
  std::string branch;
  std::string suite;
  Cause cause = Cause::slowdown;
  FindingKind kind = FindingKind::missing;  // the gravest of its findings
  FindingState state = FindingState::open;
  Confidence confidence = Confidence::suspected;
  std::string summary;
  bool stale = false;  // the summary has to be written again
  double cost_ms = 0;
  std::optional<double> former_cost_ms;  // once it is over
  std::vector<SuiteCost> suites;         // the costliest first
  std::int64_t finding_count = 0;
  std::optional<std::string> last_good;  // build labels
  std::optional<std::string> first_bad;
  std::optional<std::string> fixed_in;
  std::optional<Timestamp> fixed_date;  // of that build
  Timestamp date;                       // of the first bad build, or when the nightly was due
  std::string note;
  std::string ticket;
  bool withdrawn = false;
};

// What lists of findings and incidents can be narrowed by.
struct ListFilter {
  std::vector<std::string> visible{"%"};  // LIKE patterns of targets
  std::optional<std::string> target;
  std::optional<std::string> branch;
  std::vector<std::string> states;  // empty for all
  std::optional<std::string> confidence;
  std::int64_t limit = 0;
};

enum class IncidentOrder { cost, date };

constexpr auto names_of(IncidentOrder) {
  return std::array{"cost", "date"};
}

// Where an incident stands in a list. Lists descend by `rank`, then by `id`.
struct IncidentKey {
  std::int64_t rank = 0;
  std::int64_t id = 0;
};

IncidentKey key_of(const IncidentRecord& incident, IncidentOrder order);

struct IncidentFilter : ListFilter {
  std::optional<std::string> suite;  // one that it touches
  std::optional<Timestamp> since;
};

std::vector<IncidentRecord> list_incidents(db::Connection& db, const IncidentFilter& filter,
                                           IncidentOrder order, std::optional<IncidentKey> after);

std::optional<IncidentRecord> find_incident(db::Connection& db, std::int64_t id);

struct FindingFilter : ListFilter {
  std::optional<std::string> kind;
  std::optional<std::string> problem;
  std::optional<std::int64_t> incident;
  std::optional<std::int64_t> after;  // the key of the previous page's last
  std::optional<std::vector<std::int64_t>> ids;
};

// Newest first; the key is the id.
std::vector<FindingRecord> list_findings(db::Connection& db, const FindingFilter& filter);

// Open ones first, then by cost.
std::vector<FindingRecord> costliest_findings(db::Connection& db, std::int64_t incident, std::int64_t limit);

}  // namespace convwatch::server
