#include "server/tracking/incidents/reconcile_incidents.h"

#include <algorithm>
#include <map>

#include "server/store/incidents/incident_writer.h"

namespace convwatch::server {
namespace {

using Incidents = std::map<std::int64_t, IncidentPlace>;

// Ascending.
std::vector<Id> builds_near(const Timeline& timeline, const std::set<Id>& builds, Timestamp::duration reach) {
  std::vector<std::size_t> ranks;
  ranks.reserve(builds.size());
  for (const Id build : builds) ranks.push_back(timeline.rank(build));
  std::ranges::sort(ranks);
  std::vector<Id> near;
  std::size_t next = 0;
  for (const std::size_t rank : ranks) {
    const Timestamp date = timeline.builds()[rank].date;
    next = std::max(next, timeline.first_from(date - reach));
    for (; next < timeline.builds().size() && timeline.builds()[next].date <= date + reach; ++next)
      near.push_back(timeline.builds()[next].id);
  }
  std::ranges::sort(near);
  return near;
}

// The incidents that the groups may continue: those of their builds, and withdrawn ones whose findings
// returned.
Incidents free_incidents(TargetSession& session, const std::vector<Id>& builds,
                         const std::vector<FindingClass>& classes) {
  std::vector<std::int64_t> named;
  for (const FindingClass& each : classes) {
    if (each.incident) named.push_back(*each.incident);
  }
  Incidents incidents;
  for (const IncidentPlace& place : read_incident_places(session.db(), session.line().branch, builds, named))
    incidents.emplace(place.id, place);
  return incidents;
}

// Gives each incident to the group that has the best claim on it.
std::vector<const IncidentPlace*> assign(const std::vector<FindingGroup>& groups,
                                         const std::vector<FindingClass>& classes,
                                         const Incidents& incidents) {
  struct Claim {
    std::tuple<bool, bool, std::size_t> strength;  // ruled on, at the same build, findings in common
    const IncidentPlace* incident;
    std::size_t group;
  };
  std::vector<Claim> claims;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    std::map<std::int64_t, std::size_t> shared;
    for (const std::size_t member : groups[i].members) {
      const FindingClass& each = classes[member];
      if (each.incident && incidents.contains(*each.incident)) shared[*each.incident] += each.ids.size();
    }
    for (const auto& [id, count] : shared) {
      const IncidentPlace& incident = incidents.at(id);
      claims.push_back({{incident.ruled, incident.first_bad == groups[i].first_bad, count}, &incident, i});
    }
  }
  std::ranges::stable_sort(claims, std::greater(), &Claim::strength);
  std::vector<const IncidentPlace*> assigned(groups.size());
  std::set<std::int64_t> taken;
  for (const Claim& claim : claims) {
    if (assigned[claim.group] == nullptr && taken.insert(claim.incident->id).second)
      assigned[claim.group] = claim.incident;
  }
  return assigned;
}

std::int64_t store_incident(TargetSession& session, const FindingGroup& group, const IncidentPlace* old) {
  const auto first_bad = static_cast<Id>(group.first_bad);
  if (old == nullptr) return insert_incident(session.db(), session.line(), first_bad, group.cause);
  if (old->first_bad != first_bad || old->cause != group.cause) {
    move_incident(session.db(), old->id, first_bad, group.cause);
    session.ledger().incidents.insert(old->id);
  }
  return old->id;
}

}  // namespace

std::set<std::int64_t> regroup_incidents(TargetSession& session) {
  Ledger& ledger = session.ledger();
  if (ledger.builds.empty()) return {};
  const Timeline& timeline = session.memory().timeline;
  // A change can move the findings within the joining time, whose groups reach as far again.
  const std::vector<Id> concerned = builds_near(timeline, ledger.builds, kJoiningTime);
  const std::vector<Id> read = builds_near(timeline, ledger.builds, 2 * kJoiningTime);
  const std::vector<FindingClass> classes = read_finding_classes(session.db(), session.line().branch, read);
  std::vector<Finding> samples;
  samples.reserve(classes.size());
  for (const FindingClass& each : classes) samples.push_back(each.sample);
  const std::vector<FindingGroup> groups = group_findings(samples, timeline);
  const Incidents incidents = free_incidents(session, read, classes);
  const std::vector<const IncidentPlace*> assigned = assign(groups, classes, incidents);

  std::set<std::int64_t> drained;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto is_concerned = [&](std::size_t m) {
      return std::ranges::binary_search(concerned, samples[m].first_bad);
    };
    if (std::ranges::none_of(groups[i].members, is_concerned)) continue;
    const std::int64_t id = store_incident(session, groups[i], assigned[i]);
    for (const std::size_t member : groups[i].members) {
      const FindingClass& each = classes[member];
      if (each.incident == id) continue;
      join_incident(session.db(), id, each.ids);
      ledger.incidents.insert(id);
      if (each.incident) drained.insert(*each.incident);
    }
  }
  // A summary contrasts its layers with those that began nothing at the same build.
  for (const auto& [id, incident] : incidents) {
    if (ledger.builds.contains(incident.first_bad) || drained.contains(id)) ledger.incidents.insert(id);
  }
  ledger.incidents.insert(drained.begin(), drained.end());
  ledger.builds.clear();
  return drained;
}

}  // namespace convwatch::server
