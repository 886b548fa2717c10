#include "server/store/findings/finding_record.h"

#include "server/store/findings/finding_columns.h"

namespace convwatch::server {

std::vector<FindingRecord> select_findings(db::Connection& db, std::string_view clauses,
                                           const db::Parameters& parameters) {
  std::string sql = R"(
    SELECT f.id, f.incident, t.name, f.branch, f.series, s.problem, l.name, l.count,
      (SELECT label FROM builds WHERE id = f.last_good), b.label, b.date,
      (SELECT label FROM builds WHERE id = f.now_since), f.state,)";
  sql.append(kFindingColumns).append(R"(
    FROM findings f
    CROSS JOIN LATERAL (SELECT name FROM targets WHERE id = f.target OFFSET 0) t
    CROSS JOIN LATERAL (SELECT problem FROM series WHERE id = f.series OFFSET 0) s
    CROSS JOIN LATERAL (SELECT name, count FROM layers WHERE id = f.layer OFFSET 0) l
    CROSS JOIN LATERAL (SELECT label, date FROM builds WHERE id = f.first_bad OFFSET 0) b )");
  std::vector<FindingRecord> records;
  for (const db::Row& row : db.query_with(sql.append(clauses), parameters)) {
    Columns columns(row);
    FindingRecord& record = records.emplace_back();
    columns.into(record.id, record.incident, record.target, record.branch, record.series, record.problem,
                 record.layer, record.count, record.last_good, record.first_bad, record.first_bad_date,
                 record.now_since);
    record.state = columns.named<FindingState>();
    record.finding = read_finding(columns);
  }
  return records;
}

std::vector<FindingRecord> findings_with_ids(db::Connection& db, std::span<const std::int64_t> ids) {
  if (ids.empty()) return {};
  return select_findings(db, "JOIN unnest($1) WITH ORDINALITY u (id, place) ON u.id = f.id ORDER BY u.place",
                         db::Parameters(ids));
}

}  // namespace convwatch::server
