#include "server/store/incidents/other_targets.h"

#include <algorithm>
#include <unordered_map>

#include "server/store/columns.h"
#include "server/store/ids.h"

namespace convwatch::server {
namespace {

constexpr std::chrono::days kRecent{30};

// An incident on its target's default branch, which is written '', is held against the others' default
// branches, and any other against the branch of its name.
constexpr std::string_view kOwnProblems = R"(
  SELECT u.id, f.target, (SELECT problem FROM series WHERE id = f.series), (SELECT date FROM builds WHERE id = f.first_bad),
    coalesce(nullif(f.branch, (SELECT default_branch FROM targets WHERE id = f.target)), '')
  FROM unnest($1) u (id)
  CROSS JOIN LATERAL (SELECT target, branch, series, first_bad FROM findings WHERE incident = u.id
                      ORDER BY fixed_at IS NOT NULL, series LIMIT 200) f)";

// Once for each problem, however many incidents share it.
constexpr std::string_view kNumerics = R"(
  SELECT s.problem, asked.branch, s.target, t.name, newest.status, newest.build_date, theirs.id IS NOT NULL, theirs.incident
  FROM unnest($1, $3) asked (problem, branch)
  CROSS JOIN LATERAL (SELECT * FROM series WHERE problem = asked.problem OFFSET 0) s
  CROSS JOIN LATERAL (SELECT name, coalesce(nullif(asked.branch, ''), default_branch) AS branch FROM targets
                      WHERE id = s.target AND name LIKE ANY($2) OFFSET 0) t
  CROSS JOIN LATERAL (
    SELECT x.status, x.build_date FROM results x
    WHERE x.series = s.id AND (SELECT build IS NOT NULL AND branch = t.branch AND NOT excluded FROM runs WHERE id = x.run)
    ORDER BY x.build_date DESC LIMIT 1) newest
  LEFT JOIN LATERAL (
    SELECT id, incident FROM findings
    WHERE series = s.id AND branch = t.branch AND kind IN ('wrong_result', 'accuracy_loss') AND fixed_at IS NULL
      AND (state <> 'false_alarm' OR kind = 'wrong_result')
    ORDER BY kind DESC LIMIT 1) theirs ON true)";

// A result from before the incident says nothing about a change.
constexpr std::string_view kChange = R"(
  WITH ours AS (
    SELECT f.target, f.kind, s.problem, b.date,
      nullif(f.branch, (SELECT default_branch FROM targets WHERE id = f.target)) AS branch
    FROM findings f JOIN series s ON s.id = f.series JOIN builds b ON b.id = f.first_bad
    WHERE f.incident = $1 ORDER BY s.problem LIMIT 200)
  SELECT t.name, count(theirs.id) > 0, min(theirs.incident)
  FROM ours
  JOIN series s ON s.problem = ours.problem AND s.target <> ours.target
  JOIN targets t ON t.id = s.target AND t.name LIKE ANY($2)
  LEFT JOIN LATERAL (
    SELECT f.id, f.incident FROM findings f
    JOIN builds began ON began.id = f.first_bad LEFT JOIN builds fixed ON fixed.id = f.fixed_at
    WHERE f.series = s.id AND f.branch = coalesce(ours.branch, t.default_branch) AND f.kind = ours.kind
      AND f.state <> 'false_alarm'
      AND (f.fixed_at IS NULL OR f.confirmed_at IS NOT NULL AND fixed.date > ours.date)
      AND began.date <= ours.date + interval '7 days'
      AND (f.kind NOT IN ('slowdown', 'broad_slowdown') OR began.date >= ours.date - interval '7 days')
    ORDER BY began.date DESC LIMIT 1) theirs ON true
  WHERE theirs.id IS NOT NULL OR EXISTS (
    SELECT FROM results x
    WHERE x.series = s.id AND x.status = 0 AND x.build_date >= ours.date - interval '12 hours'
      AND (SELECT build IS NOT NULL AND NOT excluded AND branch = coalesce(ours.branch, t.default_branch)
           FROM runs WHERE id = x.run))
  GROUP BY t.name ORDER BY 2 DESC, t.name LIMIT 100)";

// One problem on one target.
struct Numerics {
  Id target = 0;
  std::string_view name;
  Status status = Status::ok;
  Timestamp date;
  bool affected = false;
  std::optional<std::int64_t> incident;
};

// All of an incident's problems on one target.
struct Summary {
  std::string_view name;
  bool affected = false;
  bool right = false;
  bool unproven = false;  // a problem crashed there, or did not run
  std::optional<std::int64_t> incident;

  void add(const Numerics& theirs, Timestamp first_bad) {
    name = theirs.name;
    affected = affected || theirs.affected || theirs.status == Status::wrong;
    if (!incident) incident = theirs.incident;
    if (theirs.date >= first_bad - kRecent) (theirs.status == Status::ok ? right : unproven) = true;
  }
};

}  // namespace

std::map<std::int64_t, std::vector<OtherTarget>> read_numerics_elsewhere(
    db::Connection& db, std::span<const std::int64_t> incidents, const std::vector<std::string>& visible) {
  if (incidents.empty()) return {};
  const db::Rows own = db.query(kOwnProblems, incidents);
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Numerics>> by_problem;  // and branch
  std::vector<std::string_view> problems;
  std::vector<std::string_view> branches;
  for (const db::Row& row : own) {
    const auto problem = row.get<std::string_view>(2);
    const auto branch = row.get<std::string_view>(4);
    if (!by_problem.try_emplace({problem, branch}).second) continue;
    problems.push_back(problem);
    branches.push_back(branch);
  }
  const db::Rows states = db.query(kNumerics, problems, visible, branches);
  for (const db::Row& row : states) {
    Columns columns(row);
    Numerics& theirs =
        by_problem.at({columns.next<std::string_view>(), columns.next<std::string_view>()}).emplace_back();
    columns.into(theirs.target, theirs.name);
    theirs.status = columns.status();
    columns.into(theirs.date, theirs.affected, theirs.incident);
  }

  std::map<std::int64_t, std::unordered_map<Id, Summary>> summaries;
  for (const db::Row& row : own) {
    const auto [incident, target, problem, first_bad] =
        row.as<std::int64_t, Id, std::string_view, Timestamp>();
    auto& by_target = summaries[incident];
    for (const Numerics& theirs : by_problem.at({problem, row.get<std::string_view>(4)})) {
      if (theirs.target != target) by_target[theirs.target].add(theirs, first_bad);
    }
  }
  std::map<std::int64_t, std::vector<OtherTarget>> others;
  for (const auto& [incident, by_target] : summaries) {
    std::vector<OtherTarget>& listed = others[incident];
    for (const auto& [target, summary] : by_target) {
      if (summary.affected || (summary.right && !summary.unproven))
        listed.push_back({std::string(summary.name), summary.affected, summary.incident});
    }
    std::ranges::sort(listed, {}, [](const OtherTarget& other) {
      return std::pair(!other.affected, std::string_view(other.name));
    });
  }
  return others;
}

std::vector<OtherTarget> read_change_elsewhere(db::Connection& db, std::int64_t incident,
                                               const std::vector<std::string>& visible) {
  std::vector<OtherTarget> others;
  for (const db::Row& row : db.query(kChange, incident, visible)) {
    OtherTarget& other = others.emplace_back();
    Columns(row).into(other.name, other.affected, other.incident);
  }
  return others;
}

}  // namespace convwatch::server
