#include "server/store/findings/finding_rows.h"

#include "server/store/columns.h"
#include "server/store/findings/finding_record.h"

namespace convwatch::server {
namespace {

constexpr const char* kFindingColumns =
    "f.kind, f.onset, f.first_bad, f.last_good, f.raised_at, f.confirmed_at, f.fixed_at, f.ratio,"
    " f.before_status, f.before_time_ms, f.before_solver_code, f.before_solver_name, f.before_solver_config,"
    " f.before_metric, f.before_error, f.after_status, f.after_time_ms, f.after_solver_code, "
    "f.after_solver_name,"
    " f.after_solver_config, f.after_metric, f.after_error";

template <NamedEnum E>
E read_name(Columns& columns) {
  return find_enum<E>(columns.next<std::string_view>()).value();
}

std::optional<FindingState> read_triage(Columns& columns) {
  return find_enum<FindingState>(columns.text());
}

Snapshot read_snapshot(Columns& columns) {
  Snapshot snapshot;
  if (const auto status = columns.next<std::optional<std::int16_t>>())
    snapshot.status = static_cast<Status>(*status);
  columns.into(snapshot.time_ms);
  snapshot.solver = columns.solver();
  snapshot.error = columns.error();
  return snapshot;
}

Finding read_finding(Columns& columns) {
  Finding finding;
  finding.kind = read_name<FindingKind>(columns);
  finding.onset = read_name<Onset>(columns);
  columns.into(finding.first_bad, finding.last_good, finding.raised_at, finding.confirmed_at,
               finding.fixed_at, finding.ratio);
  finding.before = read_snapshot(columns);
  finding.after = read_snapshot(columns);
  return finding;
}

std::optional<Id> build_column(std::optional<BuildId> build) {
  return build ? std::optional(static_cast<Id>(*build)) : std::nullopt;
}

}  // namespace

std::vector<FindingRecord> select_findings(db::Connection& db, std::string_view clauses,
                                           const db::Parameters& parameters) {
  std::string sql =
      "SELECT f.id, f.incident, t.name, f.series, s.problem, l.name, l.count,"
      " (SELECT label FROM builds WHERE id = f.last_good), b.label, b.date, f.state, ";
  sql.append(kFindingColumns)
      .append(
          " FROM findings f JOIN targets t ON t.id = f.target JOIN series s ON s.id = f.series"
          " JOIN layers l ON l.id = f.layer JOIN builds b ON b.id = f.first_bad ")
      .append(clauses);
  std::vector<FindingRecord> records;
  for (const db::Row& row : db.query_with(sql, parameters)) {
    Columns columns(row);
    FindingRecord& record = records.emplace_back();
    columns.into(record.id, record.incident, record.target, record.series, record.problem, record.layer,
                 record.count, record.last_good, record.first_bad, record.first_bad_date);
    record.state = read_name<FindingState>(columns);
    record.finding = read_finding(columns);
  }
  return records;
}

std::vector<FindingRow> select_finding_rows(db::Connection& db, std::string_view clauses,
                                            const db::Parameters& parameters) {
  std::string sql = "SELECT f.id, f.incident, f.series, f.layer, f.anchor, f.triage, ";
  sql.append(kFindingColumns).append(" FROM findings f ").append(clauses);
  std::vector<FindingRow> rows;
  for (const db::Row& stored : db.query_with(sql, parameters)) {
    Columns columns(stored);
    FindingRow& row = rows.emplace_back();
    columns.into(row.id, row.incident, row.series, row.layer, row.anchor);
    row.triage = read_triage(columns);
    row.finding = read_finding(columns);
  }
  return rows;
}

std::vector<FindingRow> select_withdrawn_rows(db::Connection& db, const std::vector<Id>& series) {
  std::vector<FindingRow> rows;
  for (const db::Row& stored : db.query("SELECT id, incident, series, first_bad, anchor, triage, kind FROM "
                                        "withdrawn_findings WHERE series = ANY($1)",
                                        series)) {
    Columns columns(stored);
    FindingRow& row = rows.emplace_back();
    columns.into(row.id, row.incident, row.series, row.finding.first_bad, row.anchor);
    row.triage = read_triage(columns);
    row.finding.kind = read_name<FindingKind>(columns);
    row.withdrawn = true;
  }
  return rows;
}

void insert_finding_rows(db::Connection& db, Id target, std::span<const FindingRow> rows) {
  db::Copy copy(
      db,
      "findings (id, incident, target, series, layer, anchor, triage, kind, onset, first_bad, last_good,"
      " raised_at, confirmed_at, fixed_at, ratio, before_status, before_time_ms, before_solver_code,"
      " before_solver_name, before_solver_config, before_metric, before_error, after_status,"
      " after_time_ms, after_solver_code, after_solver_name, after_solver_config, after_metric,"
      " after_error)");
  for (const FindingRow& row : rows) {
    const Finding& finding = row.finding;
    const Snapshot& before = finding.before;
    const Snapshot& after = finding.after;
    copy.row(row.id, row.incident, target, row.series, row.layer, build_column(row.anchor),
             row.triage ? std::optional(name_of(*row.triage)) : std::nullopt, name_of(finding.kind),
             name_of(finding.onset), build_column(finding.first_bad), build_column(finding.last_good),
             build_column(finding.raised_at), build_column(finding.confirmed_at),
             build_column(finding.fixed_at), finding.ratio, code_of(before.status), before.time_ms,
             before.solver.id, before.solver.name, before.solver.config, metric_of(before.error),
             magnitude_of(before.error), code_of(after.status), after.time_ms, after.solver.id,
             after.solver.name, after.solver.config, metric_of(after.error), magnitude_of(after.error));
  }
  copy.finish();
}

}  // namespace convwatch::server
