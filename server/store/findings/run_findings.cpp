#include "server/store/findings/run_findings.h"

#include <algorithm>
#include <map>

#include "server/detect/builds/timeline.h"
#include "server/store/columns.h"
#include "server/store/findings/regression_kinds.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {
namespace {

// Joins `h.run`: the runs dated from w.first to w.last on which finding f bears. A result goes missing from
// the suites that have held it of late.
constexpr std::string_view kHolders = R"(
  CROSS JOIN LATERAL (
    SELECT run FROM results WHERE series = f.series AND build_date BETWEEN w.first AND w.last
    UNION ALL
    SELECT r.id FROM (
      SELECT suite FROM layers WHERE id = f.layer
      UNION
      SELECT (SELECT suite FROM runs WHERE id = x.run AND build IS NOT NULL AND (NOT partial OR shards IS NOT NULL))
      FROM results x
      WHERE x.series = f.series AND x.build_date BETWEEN w.first - interval '8 days' AND w.first) held
    CROSS JOIN LATERAL (SELECT id FROM runs WHERE suite = held.suite AND build_date BETWEEN w.first AND w.last
                        AND in_whole(runs) OFFSET 0) r
    WHERE f.kind IN ('missing', 'broad_slowdown')
    OFFSET 0) h)";

// A branch has copies of the findings that it inherited, which are no news of the builds that they name.
constexpr std::string_view kOnOwnBranch = "AND f.branch = (SELECT branch FROM builds WHERE id = w.key)";

// As `f`, the findings for which build w.key was news, short of a fix.
constexpr std::string_view kRaised = R"(
    SELECT * FROM findings WHERE raised_at = w.key
    UNION ALL SELECT * FROM findings WHERE confirmed_at = w.key AND confirmed_at <> raised_at
    UNION ALL SELECT * FROM findings WHERE lapsed_at = w.key AND lapsed_at <> raised_at
                                       AND lapsed_at IS DISTINCT FROM confirmed_at)";

constexpr std::string_view kOpenOnBranch = R"(
  CROSS JOIN LATERAL (
    SELECT * FROM branch_findings WHERE build = w.key AND state = 'open'
      AND kind = ANY(?) OFFSET 0) f)";

// A run has the findings of its branch or, if that is untracked, those of its base: but neither what it has
// fixed, nor what began after the base.
constexpr std::string_view kInHistoryOfRun = R"(
  WHERE (
    SELECT CASE WHEN r.build IS NOT NULL THEN r.branch = f.branch ELSE
      coalesce((SELECT base.branch = f.branch AND base.date >= (SELECT date FROM builds WHERE id = f.first_bad)
                FROM builds base WHERE base.id = r.base_build), f.branch = 'main')
      AND NOT EXISTS (SELECT FROM branch_findings WHERE build = r.branch_build AND series = f.series
                        AND kind = f.kind AND state = 'fixed') END
    FROM runs r WHERE r.id = h.run))";

// The dates that some runs span, for each value of a key.
class Windows {
 public:
  void add(Id key, Timestamp date) {
    auto& [first, last] = spans_.try_emplace(key, date, date).first->second;
    first = std::min(first, date);
    last = std::max(last, date);
  }

  bool empty() const { return spans_.empty(); }

  // Adds them to a FROM clause, as `name` (key, first, last).
  SqlBuilder& from(SqlBuilder& sql, const std::string& name = "w") const {
    std::vector<Id> keys;
    std::vector<Timestamp> firsts;
    std::vector<Timestamp> lasts;
    for (const auto& [key, span] : spans_) {
      keys.push_back(key);
      firsts.push_back(span.first);
      lasts.push_back(span.second);
    }
    return sql.add("FROM unnest(?, ?, ?) " + name + " (key, first, last)", keys, firsts, lasts);
  }

 private:
  std::map<Id, std::pair<Timestamp, Timestamp>> spans_;
};

Windows builds_of(std::span<const RunRecord* const> runs, bool tracked) {
  Windows builds;
  for (const RunRecord* run : runs) {
    if (run->tracked == tracked) builds.add(run->build_id, run->placed);
  }
  return builds;
}

void add_courses(const db::Rows& rows, std::vector<RunCourse>& courses) {
  for (const db::Row& row : rows) {
    auto& [run, course] = courses.emplace_back();
    Columns(row).into(run, course.raised_at, course.confirmed_at, course.lapsed_at, course.fixed_at,
                      course.dismissed_at, course.fixed_by);
  }
}

void add_series(const db::Rows& rows, std::vector<RunSeries>& found) {
  for (const db::Row& row : rows) found.push_back({row.get<Id>(0), row.get<Id>(1)});
}

// `sql` selects the id, JSON and problem of branch findings `f`, and has begun its conditions.
std::vector<BranchFinding> read_branch_findings(db::Connection& db, SqlBuilder& sql,
                                                const BranchFilter& filter, std::string_view order) {
  sql.add_if("AND f.confidence = ?", filter.confidence)
      .add_if("AND f.kind = ?", filter.kind)
      .add_if("AND (SELECT problem FROM series WHERE id = f.series) = ?", filter.problem);
  if (!filter.states.empty()) sql.add("AND f.state = ANY(?)", filter.states);
  std::vector<BranchFinding> findings;
  for (const db::Row& row : sql.add(order).add("LIMIT ?", filter.limit).run(db))
    findings.push_back({.id = row.get<std::int64_t>(0),
                        .json = row.get<std::string>(1),
                        .problem = row.get<std::string>(2)});
  return findings;
}

}  // namespace

std::vector<RunCourse> read_courses(db::Connection& db, std::span<const RunRecord* const> runs) {
  std::vector<RunCourse> courses;
  if (const Windows builds = builds_of(runs, true); !builds.empty()) {
    SqlBuilder sql(R"(
      SELECT c.*, (SELECT min(id + 0) FROM runs WHERE build = c.fixed_at AND NOT excluded) FROM (
        SELECT DISTINCT h.run, f.raised_at, f.confirmed_at, f.lapsed_at, f.fixed_at,
          CASE WHEN f.triage IN ('accepted', 'false_alarm') THEN (SELECT at FROM rulings WHERE finding = f.id) END)");
    builds.from(sql).add("CROSS JOIN LATERAL (").add(kRaised).add(") f").add(kHolders);
    add_courses(sql.add("WHERE f.incident IS NOT NULL").add(kOnOwnBranch).add(") c").run(db), courses);
  }
  if (const Windows builds = builds_of(runs, false); !builds.empty()) {
    SqlBuilder sql(R"(
      SELECT DISTINCT h.run, w.key, CASE WHEN f.confidence = 'confirmed' THEN w.key END, NULL::integer,
        NULL::integer, NULL::timestamptz, NULL::integer)");
    add_courses(builds.from(sql).add(kOpenOnBranch, regression_kinds()).add(kHolders).run(db), courses);
  }
  return courses;
}

std::vector<RunSeries> read_standing(db::Connection& db, std::span<const RunRecord* const> runs,
                                     std::optional<std::span<const Id>> among) {
  Windows targets;
  for (const RunRecord* run : runs) targets.add(run->target_id, run->placed);
  SqlBuilder sql("SELECT h.run, f.series");
  targets.from(sql, "t");
  if (among) {
    // The inner query keeps the planner from trying another index for each series.
    sql.add(R"(CROSS JOIN unnest(?) u (series) CROSS JOIN LATERAL (
      SELECT * FROM (SELECT * FROM findings WHERE series = u.series OFFSET 0) own WHERE true)",
            *among);
  } else {
    sql.add("CROSS JOIN LATERAL (SELECT * FROM findings WHERE target = t.key");
  }
  sql.add("AND state IN ('open', 'acknowledged') AND confirmed_at IS NOT NULL AND incident IS NOT NULL")
      .add("AND kind <> 'missing'")
      .add(R"(OFFSET 0) f
        CROSS JOIN LATERAL (SELECT greatest(t.first, date) AS first, t.last FROM builds WHERE id = f.first_bad OFFSET 0) w)")
      .add(kHolders)
      .add(kInHistoryOfRun);
  std::vector<RunSeries> found;
  add_series(sql.run(db), found);
  if (const Windows builds = builds_of(runs, false); !builds.empty()) {
    SqlBuilder own("SELECT h.run, f.series");
    builds.from(own).add(kOpenOnBranch, regression_kinds()).add(kHolders).add(R"(
      WHERE f.confidence = 'confirmed' AND f.kind <> 'missing'
        AND (SELECT branch_build FROM runs WHERE id = h.run) = w.key)");
    add_series(own.run(db), found);
  }
  return found;
}

std::vector<std::int64_t> news_of_run(db::Connection& db, const RunRecord& run) {
  Windows build;
  build.add(run.build_id, run.placed);
  SqlBuilder sql("SELECT f.id");
  // The end of what people have dismissed is no news.
  build.from(sql)
      .add("CROSS JOIN LATERAL (")
      .add(kRaised)
      .add("UNION ALL SELECT * FROM findings WHERE fixed_at = w.key AND state = 'fixed') f")
      .add(kHolders)
      .add("WHERE h.run = ?", run.id)
      .add(kOnOwnBranch)
      .add("GROUP BY f.id")
      .add(R"(ORDER BY bool_or(f.incident IS NOT NULL AND f.state IN ('open', 'acknowledged')) DESC,
                       bool_or(f.confirmed_at IS NOT NULL) DESC, f.id)");
  std::vector<std::int64_t> ids;
  for (const db::Row& row : sql.run(db)) ids.push_back(row.get<std::int64_t>(0));
  return ids;
}

std::vector<BranchFinding> take_branch_findings(db::Connection& db, Id build, std::span<const Id> series) {
  std::vector<BranchFinding> findings;
  for (const db::Row& row : db.query(
           "DELETE FROM branch_findings WHERE build = $1 AND series = ANY($2) RETURNING id, series, kind",
           build, series)) {
    findings.push_back({.id = row.get<std::int64_t>(0),
                        .series = row.get<Id>(1),
                        .kind = Columns(row, 2).named<FindingKind>()});
  }
  return findings;
}

void insert_branch_findings(db::Connection& db, Id build, std::span<const BranchFinding> findings) {
  if (findings.empty()) return;
  db::Copy copy(db, "branch_findings (id, build, series, layer, kind, state, confidence, json)");
  for (const BranchFinding& f : findings)
    copy.row(f.id, build, f.series, f.layer, name_of(f.kind), name_of(f.state), name_of(f.confidence),
             f.json);
  copy.finish();
}

std::vector<BranchFinding> list_branch_findings(db::Connection& db, const RunRecord& run,
                                                const BranchFilter& filter) {
  Windows build;
  build.add(run.build_id, run.placed);
  SqlBuilder sql("SELECT DISTINCT ON (f.id) f.id, f.json, (SELECT problem FROM series WHERE id = f.series)");
  build.from(sql)
      .add("CROSS JOIN LATERAL (SELECT * FROM branch_findings WHERE build = w.key AND id > ? OFFSET 0) f",
           filter.after)
      .add(kHolders)
      .add("WHERE h.run = ?", run.id);
  return read_branch_findings(db, sql, filter, "ORDER BY f.id");
}

std::vector<BranchFinding> list_newest_branch_findings(db::Connection& db, const RunFilter& runs,
                                                       const BranchFilter& filter) {
  SqlBuilder sql("SELECT f.id, f.json, (SELECT problem FROM series WHERE id = f.series) FROM targets t");
  sql.add("CROSS JOIN LATERAL (SELECT id FROM builds b WHERE target = t.id AND branch = ?", runs.branch)
      .add("AND EXISTS (SELECT FROM runs WHERE branch_build = b.id AND NOT excluded OFFSET 0)")
      .add("ORDER BY date DESC, id DESC LIMIT 1) b JOIN branch_findings f ON f.build = b.id")
      .add("WHERE t.name LIKE ANY(?)", runs.visible)
      .add_if("AND t.name = ?", runs.target);
  if (filter.after != 0) sql.add("AND f.id < ?", filter.after);
  return read_branch_findings(db, sql, filter, "ORDER BY f.id DESC");
}

}  // namespace convwatch::server
