#include <algorithm>

#include "server/detect/grouping.h"
#include "server/store/incidents/incident_summary.h"
#include "server/store/messages/outbox.h"
#include "server/tracking/reconcile.h"

namespace convwatch::server {
namespace {

struct Incident {
  Id first_bad = 0;
  std::optional<FindingState> triage;
  bool taken = false;
};

struct Group {
  Id first_bad = 0;
  Cause cause = Cause::slowdown;
  std::vector<const FindingRow*> members;
  std::optional<std::int64_t> incident;
};

using Incidents = std::map<std::int64_t, Incident>;

// `rows` are sorted by their first bad build.
std::vector<Group> group_rows(const std::vector<FindingRow>& rows) {
  std::vector<Group> groups;
  for (std::size_t first = 0; first < rows.size();) {
    const BuildId build = rows[first].finding.first_bad;
    std::vector<Finding> findings;
    for (std::size_t i = first; i < rows.size() && rows[i].finding.first_bad == build; ++i) {
      findings.push_back(rows[i].finding);
    }
    for (const FindingGroup& found : group_findings(findings)) {
      groups.push_back({.first_bad = static_cast<Id>(build), .cause = found.cause});
      for (const std::size_t member : found.members) groups.back().members.push_back(&rows[first + member]);
    }
    first += findings.size();
  }
  return groups;
}

// The incidents that the groups may continue: those of their builds, and withdrawn ones whose findings
// returned.
Incidents free_incidents(db::Connection& db, const std::vector<Id>& builds,
                         const std::vector<FindingRow>& rows) {
  std::set<std::int64_t> named;
  for (const FindingRow& row : rows) {
    if (row.incident) named.insert(*row.incident);
  }
  Incidents incidents;
  for (const db::Row& row : db.query("SELECT id, first_bad, coalesce(triage, '') FROM incidents WHERE "
                                     "first_bad = ANY($1) AND cause <> 'late'"
                                     " UNION SELECT id, first_bad, coalesce(triage, '') FROM incidents WHERE "
                                     "id = ANY($2) AND withdrawn",
                                     builds, std::vector(named.begin(), named.end()))) {
    incidents[row.get<std::int64_t>(0)] = {row.get<Id>(1),
                                           find_enum<FindingState>(row.get<std::string_view>(2))};
  }
  return incidents;
}

// Gives each incident to the group that has the best claim on it.
void assign(std::vector<Group>& groups, Incidents& incidents) {
  struct Claim {
    std::tuple<bool, bool, std::size_t> strength;  // triaged, at the same build, findings in common
    std::int64_t incident;
    Group* group;
  };
  std::vector<Claim> claims;
  for (Group& group : groups) {
    std::map<std::int64_t, std::size_t> shared;
    for (const FindingRow* member : group.members) {
      if (member->incident && incidents.contains(*member->incident)) ++shared[*member->incident];
    }
    for (const auto& [id, count] : shared) {
      const Incident& incident = incidents.at(id);
      claims.push_back(
          {{incident.triage.has_value(), incident.first_bad == group.first_bad, count}, id, &group});
    }
  }
  std::ranges::stable_sort(claims, std::greater(), &Claim::strength);
  for (const Claim& claim : claims) {
    if (claim.group->incident || std::exchange(incidents.at(claim.incident).taken, true)) continue;
    claim.group->incident = claim.incident;
  }
}

// The ruling that all members share: an incident that splits leaves it to both parts.
std::optional<std::string_view> common_triage(const Group& group) {
  const std::optional<FindingState> triage = group.members.front()->triage;
  const bool shared =
      std::ranges::all_of(group.members, [&](const FindingRow* row) { return row->triage == triage; });
  return triage && shared ? std::optional(name_of(*triage)) : std::nullopt;
}

std::int64_t store_incident(db::Connection& db, Id target, const Group& group) {
  if (group.incident) {
    db.query(
        "UPDATE incidents SET first_bad = $2, cause = $3 WHERE id = $1 AND (first_bad, cause) <> ($2, $3)",
        *group.incident, group.first_bad, name_of(group.cause));
    return *group.incident;
  }
  return db
      .query(
          "INSERT INTO incidents (target, first_bad, cause, triage, state, confidence)"
          " VALUES ($1, $2, $3, $4, 'open', 'suspected') RETURNING id",
          target, group.first_bad, name_of(group.cause), common_triage(group))
      .value<std::int64_t>();
}

constexpr std::string_view kSettle = R"(
  UPDATE incidents i
  SET withdrawn = m.findings = 0,
      suite = coalesce(m.suite, i.suite),
      confidence = CASE WHEN m.findings = 0 THEN i.confidence WHEN m.confirmed THEN 'confirmed' ELSE 'suspected' END,
      state = (ARRAY['open', 'acknowledged', 'accepted', 'false_alarm', 'fixed'])[coalesce(m.state, 5)]
  FROM unnest($1) u (id), LATERAL (
    SELECT count(*) AS findings, bool_or(f.confirmed_at IS NOT NULL) AS confirmed,
           min(array_position(ARRAY['open', 'acknowledged', 'accepted', 'false_alarm'], f.state)) AS state,
           mode() WITHIN GROUP (ORDER BY (SELECT suite FROM layers WHERE id = f.layer)) AS suite
    FROM findings f WHERE f.incident = u.id) m
  WHERE i.id = u.id AND i.id = ANY($1)
  RETURNING i.id, i.withdrawn)";

}  // namespace

void regroup_incidents(db::Connection& db, Id target, Ledger& ledger) {
  if (ledger.builds.empty()) return;
  const std::vector<Id> builds(ledger.builds.begin(), ledger.builds.end());
  ledger.builds.clear();
  const std::vector<FindingRow> rows = select_finding_rows(
      db, "WHERE f.first_bad = ANY($1) ORDER BY f.first_bad, f.series, f.kind", db::Parameters(builds));
  std::vector<Group> groups = group_rows(rows);
  Incidents incidents = free_incidents(db, builds, rows);
  assign(groups, incidents);
  for (const auto& [id, incident] : incidents) ledger.incidents.insert(id);

  for (const Group& group : groups) {
    const std::int64_t id = store_incident(db, target, group);
    const std::optional<FindingState> triage = group.incident ? incidents.at(id).triage : std::nullopt;
    ledger.incidents.insert(id);
    std::vector<std::int64_t> joining;
    for (const FindingRow* member : group.members) {
      if (member->incident == id) continue;
      joining.push_back(member->id);
      if (!member->triage && dismisses(triage)) ledger.redo_from.insert(group.first_bad);
    }
    if (joining.empty()) continue;
    db.query("UPDATE findings SET incident = $2, triage = coalesce(triage, $3) WHERE id = ANY($1)", joining,
             id, triage ? std::optional(name_of(*triage)) : std::nullopt);
  }
}

void settle_incidents(db::Connection& db, std::string_view target_name, const Ledger& ledger) {
  if (ledger.incidents.empty()) return;
  const std::vector<std::int64_t> ids(ledger.incidents.begin(), ledger.incidents.end());
  std::vector<std::int64_t> standing;
  for (const db::Row& row : db.query(kSettle, ids)) {
    if (!row.get<bool>(1)) standing.push_back(row.get<std::int64_t>(0));
  }
  refresh_summaries(db, standing);
  // Nobody is woken for a suspicion. The outbox drops repeats, and `fixed` for an incident that it never
  // opened.
  for (const db::Row& row :
       db.query("SELECT id, state = 'fixed', summary FROM incidents WHERE id = ANY($1)"
                " AND confidence = 'confirmed' AND state IN ('open', 'fixed') ORDER BY id",
                ids)) {
    auto [id, fixed, summary] = row.as<std::int64_t, bool, std::string>();
    enqueue_notification(db, {.event = fixed ? IncidentEvent::fixed : IncidentEvent::opened,
                              .incident = id,
                              .target = std::string(target_name),
                              .summary = std::move(summary)});
  }
}

}  // namespace convwatch::server
