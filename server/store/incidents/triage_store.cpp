#include "server/store/incidents/triage_store.h"

#include "server/store/columns.h"
#include "server/tracking/reanalyse.h"

namespace convwatch::server {
namespace {

using OptionalName = std::optional<std::string_view>;

void set_state(db::Connection& db, std::int64_t incident, FindingState state) {
  const OptionalName ruling = state == FindingState::open ? OptionalName() : name_of(state);
  const auto [target, first_bad] =
      db.query("UPDATE incidents SET triage = $2 WHERE id = $1 RETURNING target, first_bad", incident,
               ruling)[0]
          .as<std::int32_t, std::optional<BuildId>>();
  if (!first_bad) {
    db.query("UPDATE incidents SET state = $2 WHERE id = $1 AND state <> 'fixed'", incident, name_of(state));
    return;
  }
  // Dismissing a finding that has already recovered would rewrite what came after it.
  db.query(
      "UPDATE findings SET triage = $2 WHERE incident = $1 AND (state <> 'fixed' OR confirmed_at IS NULL AND "
      "$2 = 'false_alarm')",
      incident, ruling);
  reanalyse(db, target, *first_bad);
}

}  // namespace

bool apply_triage(db::Connection& db, std::int64_t incident, const Triage& triage, std::string_view author) {
  lock_target(db, db.query("SELECT target FROM incidents WHERE id = $1", incident).value<std::int32_t>());
  const bool fixed = db.query("SELECT state = 'fixed' FROM incidents WHERE id = $1", incident).value<bool>();
  if (fixed && (triage.state == FindingState::acknowledged || triage.state == FindingState::accepted))
    return false;

  db.query("UPDATE incidents SET note = coalesce($2, note), ticket = coalesce($3, ticket) WHERE id = $1",
           incident, triage.note, triage.ticket);
  db.query("INSERT INTO triage_log (incident, author, state, note, ticket) VALUES ($1, $2, $3, $4, $5)",
           incident, author, triage.state ? OptionalName(name_of(*triage.state)) : std::nullopt, triage.note,
           triage.ticket);
  if (triage.state) set_state(db, incident, *triage.state);
  return true;
}

std::vector<TriageEntry> read_triage_log(db::Connection& db, std::int64_t incident) {
  std::vector<TriageEntry> log;
  for (const db::Row& row :
       db.query("SELECT at, author, note, ticket, state FROM triage_log WHERE incident = $1 ORDER BY id",
                incident)) {
    TriageEntry& entry = log.emplace_back();
    Columns columns(row);
    columns.into(entry.at, entry.author, entry.triage.note, entry.triage.ticket);
    entry.triage.state = find_enum<FindingState>(columns.text());
  }
  return log;
}

}  // namespace convwatch::server
