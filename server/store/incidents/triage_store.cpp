#include "server/store/incidents/triage_store.h"

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

using OptionalName = std::optional<std::string_view>;

// What has recovered needs no ruling, but a suspicion that lapsed may be called what it was. Once an
// incident has opened again, a ruling is about what is new in it.
constexpr std::string_view kRule = R"(
  WITH ruled AS (
    UPDATE findings SET triage = $2
    WHERE incident = $1 AND (state <> 'fixed' OR confirmed_at IS NULL AND $2 = 'false_alarm')
      AND ($2 IS NULL OR state NOT IN ('accepted', 'false_alarm')
           OR (SELECT state NOT IN ('open', 'acknowledged') FROM incidents WHERE id = $1))
    RETURNING *, now_since IS NOT NULL AS moved),
  undone AS (DELETE FROM rulings WHERE $2 IS NULL AND finding = ANY(array(SELECT id FROM ruled)))
  INSERT INTO rulings (finding, state, at, confirmed, status, time_ms, solver_code, metric, error)
  SELECT id, $2, now(), confirmed_at IS NOT NULL,
    CASE WHEN moved THEN now_status ELSE after_status END, CASE WHEN moved THEN now_time_ms ELSE after_time_ms END,
    CASE WHEN moved THEN now_solver_code ELSE after_solver_code END,
    CASE WHEN moved THEN now_metric ELSE after_metric END, CASE WHEN moved THEN now_error ELSE after_error END
  FROM ruled WHERE $2 IS NOT NULL
  ON CONFLICT (finding) DO UPDATE SET (state, at, confirmed, status, time_ms, solver_code, metric, error) = (
    excluded.state, excluded.at, excluded.confirmed, excluded.status, excluded.time_ms, excluded.solver_code,
    excluded.metric, excluded.error))";

}  // namespace

void log_triage(db::Connection& db, std::int64_t incident, const Triage& triage, std::string_view author) {
  db.query("UPDATE incidents SET note = coalesce($2, note), ticket = coalesce($3, ticket) WHERE id = $1",
           incident, triage.note, triage.ticket);
  db.query("INSERT INTO triage_log (incident, author, state, note, ticket) VALUES ($1, $2, $3, $4, $5)",
           incident, author, triage.state ? OptionalName(name_of(*triage.state)) : std::nullopt, triage.note,
           triage.ticket);
}

void rule_on_findings(db::Connection& db, std::int64_t incident, FindingState state) {
  const OptionalName ruling = state == FindingState::open ? OptionalName() : name_of(state);
  db.query("UPDATE incidents SET triage = $2 WHERE id = $1", incident, ruling);
  db.query(kRule, incident, ruling);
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
