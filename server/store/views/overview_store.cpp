#include "server/store/views/overview_store.h"

#include <algorithm>
#include <map>

#include "server/store/columns.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {
namespace {

constexpr std::int64_t kTrendNights = 30;

constexpr std::string_view kIsNight = "r.build IS NOT NULL AND NOT r.excluded AND is_whole(r)";

// Joins the branch that is shown of target `t`, given the one that was asked for.
constexpr std::string_view kLine = "CROSS JOIN LATERAL (SELECT coalesce(?, t.default_branch)) line (branch)";

// Oldest first within each suite.
std::map<Id, std::vector<Night>> read_nights(db::Connection& db, const std::vector<Id>& suites,
                                             const std::optional<std::string>& branch, std::int64_t count,
                                             std::optional<Timestamp> until) {
  SqlBuilder sql("SELECT u.id, n.id, n.build, n.uid, n.build_label, p.*");
  sql.add("FROM suites u JOIN targets t ON t.id = u.target")
      .add(kLine, branch)
      .add("LEFT JOIN histories h ON h.target = t.id AND h.branch = line.branch")
      .add("CROSS JOIN LATERAL (SELECT *, CASE WHEN partial THEN parts_of(r) ELSE ARRAY[id] END AS parts")
      .add("FROM runs r WHERE r.suite = u.id")
      .add("AND (r.branch = line.branch OR r.build = ANY(h.inherited)) AND")
      .add(kIsNight)
      .add_if("AND r.build_date <= ?", until)
      .add("ORDER BY r.build_date DESC, r.id DESC LIMIT ?) n", count)
      .add("CROSS JOIN LATERAL (SELECT min(build_date), sum(total_ms), n.parts, max(build_date)")
      .add("FROM runs WHERE id = ANY(n.parts)) p WHERE u.id = ANY(?)", suites);
  std::map<Id, std::vector<Night>> nights;
  for (const db::Row& row : sql.run(db)) {
    Columns columns(row);
    Night& night = nights[columns.next<Id>()].emplace_back();
    columns.into(night.id, night.build_id, night.run, night.build, night.date, night.total_ms, night.parts,
                 night.last_date);
  }
  for (auto& [suite, list] : nights) {
    std::ranges::sort(list, {},
                      [](const Night& night) { return std::tie(night.date, night.build, night.id); });
  }
  return nights;
}

// A page of the suites `u` that have a run `r` on `line.branch` for which `counts` holds.
SqlBuilder select_suites(const OverviewQuery& query, std::string_view more_columns, std::string_view counts) {
  SqlBuilder sql(R"(
    SELECT u.id, holds_on(line.branch, u.retired, u.retired_on),
      EXISTS (SELECT FROM incidents WHERE target = u.target AND suite = u.id AND branch = line.branch AND cause = 'late'
              AND state IN ('open', 'acknowledged') OFFSET 0))");
  sql.add(more_columns)
      .add("FROM suites u JOIN targets t ON t.id = u.target")
      .add(kLine, query.branch)
      .add("WHERE t.name LIKE ANY(?)", query.visible)
      .add_if("AND t.name = ?", query.target)
      .add_if(
          "AND (t.name, u.name) > (SELECT (SELECT name FROM targets WHERE id = target), name FROM suites "
          "WHERE id = ?)",
          query.after)
      .add("AND EXISTS (SELECT FROM runs r WHERE r.suite = u.id AND r.branch = line.branch AND")
      .add(counts)
      .add("OFFSET 0) ORDER BY t.name, u.name LIMIT ?", query.limit);
  return sql;
}

template <class... T>
std::vector<TargetRecord> select_targets(db::Connection& db, std::string_view condition, const T&... values) {
  SqlBuilder sql(R"(
    SELECT t.name, array(SELECT name FROM former_names WHERE target = t.id AND forwards ORDER BY name),
      array(SELECT name FROM suites u WHERE target = t.id AND EXISTS (SELECT FROM runs WHERE suite = u.id OFFSET 0)
            ORDER BY name), t.tracked_branches,
      array(SELECT branch FROM (SELECT 'main' UNION ALL SELECT branch FROM histories WHERE target = t.id) line (branch)
            WHERE EXISTS (SELECT FROM builds WHERE target = t.id AND branch = line.branch OFFSET 0)
            ORDER BY branch <> 'main', branch),
      t.default_branch,
      EXISTS (SELECT FROM reanalysis_requests WHERE target = t.id OFFSET 0)
      OR EXISTS (SELECT FROM pending_series WHERE target = t.id OFFSET 0))");
  sql.add("OR t.rules < ? FROM targets t WHERE", kRulesVersion).add(condition, values...);
  std::vector<TargetRecord> targets;
  for (const db::Row& row : sql.run(db)) {
    TargetRecord& target = targets.emplace_back();
    Columns(row).into(target.name, target.former_names, target.suites, target.tracked_branches,
                      target.branches, target.default_branch, target.reanalysing);
  }
  return targets;
}

}  // namespace

std::vector<TargetRecord> list_targets(db::Connection& db, const TargetPatterns& visible,
                                       std::string_view after, std::int64_t limit) {
  return select_targets(db, "t.name LIKE ANY(?) AND t.name > ? ORDER BY t.name LIMIT ?", visible, after,
                        limit);
}

std::optional<TargetRecord> find_target(db::Connection& db, std::string_view name) {
  std::vector<TargetRecord> found = select_targets(db, "t.name = ?", name);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<SuiteOverview> read_overview(db::Connection& db, const OverviewQuery& query) {
  const SqlBuilder sql = select_suites(query, "", kIsNight);
  db::Transaction snapshot(db, db::Transaction::Mode::snapshot);
  std::vector<SuiteOverview> suites;
  std::vector<Id> ids;
  for (const db::Row& row : sql.run(db)) {
    SuiteOverview& suite = suites.emplace_back();
    Columns(row).into(suite.id, suite.retired, suite.late);
    ids.push_back(suite.id);
  }
  std::map<Id, std::vector<Night>> nights = read_nights(db, ids, query.branch, kTrendNights, std::nullopt);
  std::vector<Id> last_ids;
  for (SuiteOverview& suite : suites) {
    suite.trend = std::move(nights.at(suite.id));
    last_ids.push_back(suite.trend.back().id);
  }
  for (RunRecord& run : runs_with_ids(db, last_ids)) {
    std::ranges::find(suites, run.suite_id, &SuiteOverview::id)->last_run = std::move(run);
  }
  snapshot.commit();
  return suites;
}

std::vector<SuiteHead> read_suite_heads(db::Connection& db, const OverviewQuery& query) {
  constexpr std::string_view kRuns = R"(, line.branch, array(
    SELECT id FROM runs WHERE suite + 0 = u.id AND NOT excluded AND build = (
      SELECT build FROM runs WHERE suite = u.id AND branch = line.branch AND build IS NOT NULL AND NOT excluded
      ORDER BY build_date DESC, id DESC LIMIT 1)
    UNION (SELECT unnest(parts_of(r)) FROM (
      SELECT r FROM runs r
      WHERE suite = u.id AND branch = line.branch AND build IS NOT NULL AND NOT excluded AND is_whole(r)
      ORDER BY build_date DESC, id DESC LIMIT 1) newest)))";
  std::vector<SuiteHead> heads;
  for (const db::Row& row : select_suites(query, kRuns, "r.build IS NOT NULL AND NOT r.excluded").run(db)) {
    SuiteHead& head = heads.emplace_back();
    Columns(row).into(head.id, head.retired, head.late, head.branch, head.runs);
  }
  return heads;
}

std::optional<Id> find_suite(db::Connection& db, std::string_view target, std::string_view suite) {
  return db
      .query(
          "SELECT (SELECT u.id FROM suites u JOIN targets t ON t.id = u.target WHERE t.name = $1 AND u.name "
          "= $2)",
          target, suite)
      .value<std::optional<Id>>();
}

std::vector<Night> last_nights(db::Connection& db, Id suite, const std::string& branch, std::int64_t count,
                               std::optional<Timestamp> until) {
  return std::move(read_nights(db, {suite}, branch, count, until)[suite]);
}

void set_retired(db::Connection& db, Id suite, std::string_view branch, bool retired) {
  db.query(R"(
      UPDATE suites SET retired = CASE WHEN $3 = 'main' THEN $2 ELSE retired END,
        retired_on = array_remove(retired_on, $3) || array(SELECT $3 WHERE $2 AND $3 <> 'main')
      WHERE id = $1)",
           suite, retired, branch);
}

}  // namespace convwatch::server
