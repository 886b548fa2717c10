#include "server/store/incidents/twins.h"

#include "server/detect/grouping.h"
#include "server/store/columns.h"

namespace convwatch::server {
namespace {

// `f` and `g` are the findings of one problem in the two incidents. A target that did not run for some nights
// sees the event late, which shows in that its last good build lies before the other's first bad one.
// A wrong result is no twin of a loss of accuracy, whose sentence or ruling would else stand for it.
// The incidents of one event share their days, so those `near` them are looked for once.
constexpr std::string_view kTwins = R"(
  WITH asked AS MATERIALIZED (
    SELECT *, EXISTS (SELECT FROM findings WHERE incident = a.id AND kind = 'wrong_result' OFFSET 0) AS is_wrong,
      array(SELECT id FROM findings WHERE incident = a.id ORDER BY series LIMIT 1000) AS sample
    FROM incidents a WHERE id = ANY($1)),
  near AS MATERIALIZED (
    SELECT b.*, theirs.date AS their_date, theirs.label AS their_label,
      EXISTS (SELECT FROM findings WHERE incident = b.id AND kind = 'wrong_result' OFFSET 0) AS is_wrong
    FROM (
      SELECT DISTINCT theirs.id, theirs.date, theirs.label FROM (
        SELECT DISTINCT branch, date_trunc('day', date) AS day FROM builds
        WHERE id = ANY(array(SELECT first_bad FROM asked))) ours
      CROSS JOIN (SELECT id FROM targets OFFSET 0) other
      CROSS JOIN LATERAL (
        SELECT * FROM builds WHERE target = other.id AND branch = ours.branch
          AND date BETWEEN ours.day - $3 * interval '1 day' AND ours.day + ($3 + 1) * interval '1 day'
        OFFSET 0) theirs) theirs
    CROSS JOIN LATERAL (SELECT * FROM incidents WHERE first_bad = theirs.id OFFSET 0) b)
  SELECT a.id, b.id, b.target, t.name, coalesce((SELECT name FROM suites WHERE id = b.suite), '') AS suite,
         b.cost_ms, b.state, b.confidence
  FROM asked a
  CROSS JOIN LATERAL (
    SELECT *, NULL, NULL, NULL FROM incidents WHERE a.cause = 'late' AND cause = 'late' AND suite <> a.suite
      AND opened_at BETWEEN a.opened_at - interval '8 hours' AND a.opened_at + interval '8 hours'
    UNION ALL
    SELECT b.* FROM (SELECT * FROM builds WHERE id = a.first_bad OFFSET 0) ours
    CROSS JOIN LATERAL (
      SELECT * FROM near WHERE target <> a.target AND branch = ours.branch AND cause = a.cause
        AND is_wrong = a.is_wrong
        AND their_date BETWEEN ours.date - $3 * interval '1 day' AND ours.date + $3 * interval '1 day' OFFSET 0) b
    WHERE EXISTS (
      SELECT FROM unnest(a.sample) s (id) CROSS JOIN LATERAL (SELECT * FROM findings WHERE id = s.id OFFSET 0) f
      CROSS JOIN LATERAL (
        SELECT * FROM findings WHERE series = (
          SELECT id FROM series WHERE target = b.target AND problem = (SELECT problem FROM series WHERE id = f.series))
        OFFSET 0) g
      WHERE g.incident = b.id
        AND (a.cause <> 'solver_change' OR g.before_solver_code = f.before_solver_code
             OR g.after_solver_code = f.after_solver_code)
        AND (ours.label = b.their_label
             OR greatest(ours.date - b.their_date, b.their_date - ours.date) < $4 * interval '1 hour'
             OR NOT EXISTS (
               SELECT FROM builds WHERE id = CASE WHEN ours.date > b.their_date THEN f.last_good ELSE g.last_good END
                 AND date + interval '1 day' > least(ours.date, b.their_date) + $4 * interval '1 hour')))
    OFFSET 0) b
  CROSS JOIN LATERAL (SELECT name FROM targets WHERE id = b.target AND name LIKE ANY($2) OFFSET 0) t
  WHERE b.branch = a.branch AND (a.state, a.confidence) <> ('fixed', 'suspected')
    AND (b.state, b.confidence) <> ('fixed', 'suspected')
  ORDER BY t.name, suite, b.id)";

}  // namespace

std::map<std::int64_t, std::vector<Twin>> read_twins(db::Connection& db,
                                                     std::span<const std::int64_t> incidents,
                                                     const std::vector<std::string>& visible) {
  std::map<std::int64_t, std::vector<Twin>> twins;
  if (incidents.empty()) return twins;
  for (const db::Row& row :
       db.query(kTwins, incidents, visible, static_cast<std::int32_t>(kJoiningTime.count()),
                static_cast<std::int32_t>(kNight.count()))) {
    Columns columns(row);
    Twin& twin = twins[columns.next<std::int64_t>()].emplace_back();
    columns.into(twin.id, twin.target_id, twin.target, twin.suite, twin.cost_ms);
    twin.state = columns.named<FindingState>();
    twin.confidence = columns.named<Confidence>();
  }
  return twins;
}

}  // namespace convwatch::server
