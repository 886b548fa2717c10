#include "server/store/incidents/twin_evidence.h"

#include "server/store/columns.h"

namespace convwatch::server {
namespace {

// The incidents of one event share their days, so those near them are looked for once.
constexpr std::string_view kCandidates = R"(
  WITH asked AS MATERIALIZED (SELECT id, cause, first_bad, opened_at FROM incidents WHERE id = ANY($1))
  SELECT i.id, i.target, t.name, coalesce((SELECT name FROM suites WHERE id = i.suite), '') AS suite, i.cost_ms,
    i.id = ANY($1), t.name LIKE ANY($2), i.branch,
    EXISTS (SELECT FROM findings WHERE incident = i.id AND kind = 'wrong_result' OFFSET 0),
    CASE WHEN i.cause = 'late' THEN i.opened_at ELSE b.date END, coalesce(b.label, ''), i.state, i.confidence, i.cause
  FROM (
    SELECT near.id FROM (
      SELECT DISTINCT branch, date_trunc('day', date) AS day FROM builds
      WHERE id = ANY(array(SELECT first_bad FROM asked))) ours
    CROSS JOIN (SELECT id FROM targets OFFSET 0) other
    CROSS JOIN LATERAL (
      SELECT id FROM builds WHERE target = other.id AND branch = ours.branch
        AND date BETWEEN ours.day - $3 * interval '1 day' AND ours.day + ($3 + 1) * interval '1 day' OFFSET 0) theirs
    CROSS JOIN LATERAL (SELECT id FROM incidents WHERE first_bad = theirs.id OFFSET 0) near
    UNION
    SELECT near.id FROM (SELECT DISTINCT date_trunc('hour', opened_at) AS hour FROM asked WHERE cause = 'late') ours
    CROSS JOIN LATERAL (
      SELECT id FROM incidents WHERE cause = 'late'
        AND opened_at BETWEEN ours.hour - $4 * interval '1 hour' AND ours.hour + ($4 + 1) * interval '1 hour'
      OFFSET 0) near) near
  CROSS JOIN LATERAL (SELECT * FROM incidents WHERE id = near.id OFFSET 0) i
  CROSS JOIN LATERAL (SELECT name FROM targets WHERE id = i.target OFFSET 0) t
  LEFT JOIN LATERAL (SELECT branch, date, label FROM builds WHERE id = i.first_bad OFFSET 0) b ON true
  WHERE (i.cause = 'late' OR b.branch = i.branch) AND (i.state, i.confidence) <> ('fixed', 'suspected')
  ORDER BY t.name, suite, i.id)";

constexpr std::string_view kSample = R"(
  SELECT u.id, (SELECT problem FROM series WHERE id = f.series), f.before_solver_code, f.after_solver_code,
    (SELECT date FROM builds WHERE id = f.last_good)
  FROM unnest($1) u (id)
  CROSS JOIN LATERAL (SELECT series, before_solver_code, after_solver_code, last_good FROM findings
                      WHERE incident = u.id ORDER BY series LIMIT $2) f)";

constexpr std::string_view kOnProblems = R"(
  SELECT u.id, u.problem, f.before_solver_code, f.after_solver_code, (SELECT date FROM builds WHERE id = f.last_good)
  FROM unnest($1, $2) u (id, problem)
  CROSS JOIN LATERAL (
    SELECT incident, before_solver_code, after_solver_code, last_good FROM findings WHERE series = (
      SELECT id FROM series WHERE problem = u.problem AND target = (SELECT target FROM incidents WHERE id = u.id))
    OFFSET 0) f
  WHERE f.incident = u.id)";

Beginnings beginnings_in(const db::Rows& rows) {
  Beginnings beginnings;
  for (const db::Row& row : rows) {
    Columns columns(row);
    auto& by_problem = beginnings[columns.next<std::int64_t>()];
    Beginning& beginning = by_problem.emplace(columns.text(), Beginning())->second;
    columns.into(beginning.solver_before, beginning.solver_after, beginning.last_good);
  }
  return beginnings;
}

}  // namespace

std::vector<TwinCandidate> read_twin_candidates(db::Connection& db, std::span<const std::int64_t> incidents,
                                                const std::vector<std::string>& visible) {
  std::vector<TwinCandidate> all;
  for (const db::Row& row :
       db.query(kCandidates, incidents, visible, static_cast<std::int32_t>(kJoiningTime.count()),
                static_cast<std::int32_t>(kLateTogether.count()))) {
    TwinCandidate& each = all.emplace_back();
    Columns columns(row);
    columns.into(each.id, each.target_id, each.target, each.suite, each.cost_ms, each.is_asked,
                 each.is_visible, each.branch, each.is_wrong, each.began, each.label);
    each.state = columns.named<FindingState>();
    each.confidence = columns.named<Confidence>();
    each.cause = columns.named<Cause>();
  }
  return all;
}

Beginnings sample_beginnings(db::Connection& db, std::span<const std::int64_t> incidents, std::int32_t most) {
  return beginnings_in(db.query(kSample, incidents, most));
}

Beginnings read_beginnings(db::Connection& db,
                           const std::map<std::int64_t, std::set<std::string_view>>& problems) {
  std::vector<std::int64_t> incidents;
  std::vector<std::string_view> keys;
  for (const auto& [incident, own] : problems) {
    incidents.insert(incidents.end(), own.size(), incident);
    keys.insert(keys.end(), own.begin(), own.end());
  }
  return beginnings_in(db.query(kOnProblems, incidents, keys));
}

}  // namespace convwatch::server
