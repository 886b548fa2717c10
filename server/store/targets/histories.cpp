#include "server/store/targets/histories.h"

#include <algorithm>

#include "protocol/text.h"
#include "server/store/columns.h"

namespace convwatch::server {

bool is_tracked(std::span<const std::string> globs, std::string_view branch) {
  return branch == kMainBranch ||
         std::ranges::any_of(globs, [&](const std::string& glob) { return glob_match(glob, branch); });
}

std::vector<BranchHistory> read_histories(db::Connection& db, Id target) {
  std::vector<BranchHistory> histories;
  for (const db::Row& row : db.query(R"(
      SELECT branch, (SELECT date FROM builds b WHERE b.target = h.target AND b.branch = h.branch
                        AND EXISTS (SELECT FROM runs WHERE build = b.id AND NOT excluded OFFSET 0)
                      ORDER BY date LIMIT 1)
      FROM histories h WHERE target = $1 ORDER BY 2, 1)",
                                     target)) {
    BranchHistory& history = histories.emplace_back();
    Columns(row).into(history.branch, history.start);
  }
  return histories;
}

bool has_history(db::Connection& db, const Line& line) {
  return line.is_main() ||
         !db.query("SELECT 1 FROM histories WHERE target = $1 AND branch = $2", line.target, line.branch)
              .empty();
}

std::vector<Id> inherited_builds(db::Connection& db, const Line& line) {
  if (line.is_main()) return {};
  return db
      .query("SELECT coalesce((SELECT inherited FROM histories WHERE target = $1 AND branch = $2), '{}')",
             line.target, line.branch)
      .value<std::vector<Id>>();
}

std::optional<Line> find_line(db::Connection& db, std::string_view target,
                              const std::optional<std::string>& branch) {
  const db::Rows rows = db.query("SELECT id, default_branch FROM targets WHERE name = $1", target);
  if (rows.empty()) return std::nullopt;
  return Line{rows[0].get<Id>(0), branch.value_or(rows[0].get<std::string>(1))};
}

void add_history(db::Connection& db, const Line& line) {
  db.query("INSERT INTO histories (target, branch) VALUES ($1, $2) ON CONFLICT DO NOTHING", line.target,
           line.branch);
}

bool set_fork(db::Connection& db, const Line& line, std::optional<Id> fork) {
  return db.query(R"(
      WITH fork AS (SELECT branch, date, label FROM builds WHERE id = $3),
      wanted AS (SELECT array(
        SELECT b.id FROM fork JOIN builds b ON b.target = $1 AND b.branch = fork.branch
        WHERE (b.date, b.label) <= (fork.date, fork.label)
        UNION SELECT unnest(h.inherited) FROM fork JOIN histories h ON h.target = $1 AND h.branch = fork.branch
        ORDER BY 1) AS builds)
      UPDATE histories SET inherited = builds FROM wanted WHERE target = $1 AND branch = $2 AND inherited <> builds)",
                  line.target, line.branch, fork)
             .affected() > 0;
}

void set_tracked_branches(db::Connection& db, Id target, const std::vector<std::string>& globs) {
  db.query("UPDATE targets SET tracked_branches = $2 WHERE id = $1", target, globs);
}

void choose_default_branch(db::Connection& db, Id target, const std::optional<std::string>& branch) {
  db.query(
      "UPDATE targets SET default_branch = coalesce($2, 'main'), default_chosen = $2 IS NOT NULL WHERE id = "
      "$1",
      target, branch);
}

void follow_default_branch(db::Connection& db, Id target) {
  db.query(R"(
      UPDATE targets SET default_branch = coalesce((
        SELECT line.branch FROM (SELECT 'main' AS branch UNION ALL SELECT branch FROM histories WHERE target = $1) line
        CROSS JOIN LATERAL (SELECT date FROM builds b WHERE b.target = $1 AND b.branch = line.branch
                              AND EXISTS (SELECT FROM runs WHERE build = b.id AND NOT excluded OFFSET 0)
                            ORDER BY date LIMIT 1) first
        ORDER BY line.branch <> 'main', first.date, line.branch LIMIT 1), 'main')
      WHERE id = $1 AND NOT default_chosen)",
           target);
}

std::vector<std::string> branches_outside_history(db::Connection& db, Id target) {
  return db
      .query(R"(
      SELECT array(SELECT DISTINCT branch FROM builds b WHERE target = $1 AND branch <> 'main'
                     AND EXISTS (SELECT FROM runs WHERE branch_build = b.id OFFSET 0) ORDER BY 1))",
             target)
      .value<std::vector<std::string>>();
}

Timestamp adopt_runs(db::Connection& db, const Line& line) {
  return db
      .query(R"(
      WITH own AS (SELECT array(SELECT id FROM builds WHERE target = $1 AND branch = $2) AS builds),
      judged AS (DELETE FROM branch_findings WHERE build = ANY((SELECT builds FROM own)::integer[])),
      adopted AS (
        UPDATE runs SET build = branch_build, branch_build = NULL, base_build = NULL, baseline_compared = NULL
        WHERE branch_build = ANY((SELECT builds FROM own)::integer[]) RETURNING build_date)
      SELECT coalesce(min(build_date), now()) FROM adopted)",
             line.target, line.branch)
      .value<Timestamp>();
}

}  // namespace convwatch::server
