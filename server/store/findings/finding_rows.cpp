#include "server/store/findings/finding_rows.h"

#include "server/store/findings/finding_columns.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {
namespace {

constexpr std::string_view kRulingColumns =
    "f.triage, u.state, u.confirmed, u.status, u.time_ms, u.solver_code, '', '', u.metric, u.error";
constexpr std::string_view kJoinRuling =
    "LEFT JOIN LATERAL (SELECT * FROM rulings WHERE finding = f.id OFFSET 0) u ON true";

void read_ruling(Columns& columns, FindingRow& row) {
  row.triage = find_enum<FindingState>(columns.text());
  const auto state = find_enum<FindingState>(columns.text());
  const auto confirmed = columns.next<std::optional<bool>>();
  Snapshot reading = read_snapshot(columns);
  if (state) row.ruling = Ruling{*state};
  if (confirmed) row.ruling->seen = Ruling::Seen{std::move(reading), *confirmed};
}

template <class... T>
std::vector<FindingRow> select_rows(db::Connection& db, std::string_view condition, const T&... values) {
  SqlBuilder sql("SELECT f.id, f.incident, f.series, f.layer, f.rules, f.anchor, f.lapsed_at,");
  sql.add(kRulingColumns).add(",").add(kFindingColumns).add("FROM findings f").add(kJoinRuling).add("WHERE");
  std::vector<FindingRow> rows;
  for (const db::Row& stored : sql.add(condition, values...).run(db)) {
    Columns columns(stored);
    FindingRow& row = rows.emplace_back();
    columns.into(row.id, row.incident, row.series, row.layer, row.rules, row.anchor, row.lapsed_at);
    read_ruling(columns, row);
    row.finding = read_finding(columns);
  }
  return rows;
}

void add_withdrawn_rows(db::Connection& db, std::string_view branch, const std::vector<Id>& series,
                        std::vector<FindingRow>& rows) {
  SqlBuilder sql("SELECT f.id, f.incident, f.series, f.first_bad, f.anchor, f.kind,");
  sql.add(kRulingColumns).add("FROM withdrawn_findings f").add(kJoinRuling);
  for (const db::Row& stored : sql.add("WHERE f.series = ANY(?) AND f.branch = ?", series, branch).run(db)) {
    Columns columns(stored);
    FindingRow& row = rows.emplace_back();
    columns.into(row.id, row.incident, row.series, row.finding.first_bad, row.anchor);
    row.finding.kind = columns.named<FindingKind>();
    read_ruling(columns, row);
    row.withdrawn = true;
  }
}

std::optional<Id> build_column(std::optional<BuildId> build) {
  return build ? std::optional(static_cast<Id>(*build)) : std::nullopt;
}

// A ruling from older rules learns what was seen.
void complete_ruling(db::Connection& db, const FindingRow& row) {
  const Snapshot& seen = row.ruling->seen->reading;
  db.query(R"(
      UPDATE rulings SET (confirmed, status, time_ms, solver_code, metric, error) = ($2, $3, $4, $5, $6, $7)
      WHERE finding = $1 AND confirmed IS NULL)",
           row.id, row.ruling->seen->confirmed, code_of(seen.status), seen.time_ms, seen.solver.id,
           metric_of(seen.error), magnitude_of(seen.error));
}

}  // namespace

std::vector<FindingRow> rows_changed_from(db::Connection& db, std::string_view branch,
                                          std::span<const Id> series, Timestamp date) {
  if (series.empty()) return {};
  return select_rows(
      db, "f.series = ANY(?) AND (SELECT date FROM builds WHERE id = f.changed_at) >= ? AND f.branch = ?",
      series, date, branch);
}

std::vector<FindingRow> rows_related_to(db::Connection& db, std::string_view branch,
                                        std::span<const FindingUpdate> updates) {
  if (updates.empty()) return {};
  std::vector<Id> series;
  std::vector<std::string_view> kinds;
  std::vector<Id> first_bads;
  for (const FindingUpdate& update : updates) {
    series.push_back(update.series);
    kinds.push_back(name_of(update.finding.kind));
    first_bads.push_back(static_cast<Id>(update.finding.first_bad));
  }
  // The subquery keeps this one index probe for each update, however many findings a series has had.
  constexpr std::string_view kSameIdentity = R"(f.id = ANY(array(
    SELECT (SELECT id FROM findings WHERE (series, kind, first_bad + 0) = (w.series, w.kind, w.first_bad)
                                      AND branch = ?)
    FROM unnest(?, ?, ?) w (series, kind, first_bad))))";
  std::vector<FindingRow> rows = select_rows(db, kSameIdentity, branch, series, kinds, first_bads);
  add_withdrawn_rows(db, branch, series, rows);
  return rows;
}

void write_finding_rows(db::Connection& db, const Line& line, std::span<const FindingRow> rows) {
  if (rows.empty()) return;
  std::vector<std::int64_t> ids;
  ids.reserve(rows.size());
  for (const FindingRow& row : rows) {
    ids.push_back(row.id);
    if (row.ruling) complete_ruling(db, row);
  }
  db.query(R"(WITH revived AS (DELETE FROM withdrawn_findings WHERE id = ANY($1))
              DELETE FROM findings WHERE id = ANY($1))",
           ids);
  db::Copy copy(db, R"(findings (
      id, incident, target, branch, series, layer, rules, anchor, triage, lapsed_at, kind, onset, first_bad, last_good,
      raised_at, confirmed_at, fixed_at, changed_at, ratio,
      before_status, before_time_ms, before_solver_code, before_solver_name, before_solver_config, before_metric,
      before_error,
      after_status, after_time_ms, after_solver_code, after_solver_name, after_solver_config, after_metric, after_error,
      now_since, now_status, now_time_ms, now_solver_code, now_solver_name, now_solver_config, now_metric, now_error))");
  const Snapshot none;
  for (const FindingRow& row : rows) {
    const Finding& f = row.finding;
    const Snapshot& now = f.now ? *f.now : none;
    copy.row(row.id, row.incident, line.target, line.branch, row.series, row.layer, row.rules,
             build_column(row.anchor), row.triage ? std::optional(name_of(*row.triage)) : std::nullopt,
             build_column(row.lapsed_at), name_of(f.kind), name_of(f.onset), build_column(f.first_bad),
             build_column(f.last_good), build_column(f.raised_at), build_column(f.confirmed_at),
             build_column(f.fixed_at), build_column(f.changed_at), f.ratio, code_of(f.before.status),
             f.before.time_ms, f.before.solver.id, f.before.solver.name, f.before.solver.config,
             metric_of(f.before.error), magnitude_of(f.before.error), code_of(f.after.status),
             f.after.time_ms, f.after.solver.id, f.after.solver.name, f.after.solver.config,
             metric_of(f.after.error), magnitude_of(f.after.error), build_column(f.now_since),
             code_of(now.status), now.time_ms, now.solver.id, now.solver.name, now.solver.config,
             metric_of(now.error), magnitude_of(now.error));
  }
  copy.finish();
}

std::optional<FindingRow> ruled_row_on(db::Connection& db, std::span<const std::string> branches,
                                       const FindingUpdate& update) {
  std::vector<FindingRow> rows = select_rows(db,
                                             "(f.series, f.kind, f.first_bad) = (?, ?, ?) AND f.branch = "
                                             "ANY(?) ORDER BY array_position(?, f.branch)",
                                             update.series, name_of(update.finding.kind),
                                             static_cast<Id>(update.finding.first_bad), branches, branches);
  if (rows.empty() || !rows.front().triage) return std::nullopt;
  return std::move(rows.front());
}

void copy_ruling(db::Connection& db, std::int64_t from, std::int64_t to) {
  db.query(R"(
      INSERT INTO rulings (finding, state, at, confirmed, status, time_ms, solver_code, metric, error)
      SELECT $2, state, at, confirmed, status, time_ms, solver_code, metric, error FROM rulings WHERE finding = $1)",
           from, to);
}

void withdraw_findings(db::Connection& db, std::span<const std::int64_t> ids) {
  if (ids.empty()) return;
  db.query(R"(
      WITH gone AS (DELETE FROM findings WHERE id = ANY($1) RETURNING *)
      INSERT INTO withdrawn_findings (id, incident, series, kind, triage, first_bad, anchor, branch)
      SELECT id, incident, series, kind, triage, first_bad, anchor, branch FROM gone)",
           ids);
}

std::unordered_map<Id, std::vector<BuildId>> dismissed_slowdowns(db::Connection& db, std::string_view branch,
                                                                 std::span<const Id> series) {
  std::unordered_map<Id, std::vector<BuildId>> dismissed;
  for (const db::Row& row : db.query(R"(
      SELECT series, first_bad FROM findings
      WHERE series = ANY($1) AND branch = $2 AND kind = 'slowdown' AND triage IN ('accepted', 'false_alarm'))",
                                     series, branch))
    dismissed[row.get<Id>(0)].push_back(row.get<BuildId>(1));
  return dismissed;
}

}  // namespace convwatch::server
