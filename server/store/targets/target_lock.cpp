#include "server/store/targets/target_lock.h"

#include <random>

#include "server/detect/finding.h"
#include "server/store/columns.h"
#include "server/store/sql_builder.h"
#include "server/support/busy.h"

namespace convwatch::server {
namespace {

template <class... Key>
std::optional<LockedTarget> lock_if_free(db::Connection& db, std::string_view condition, const Key&... key) {
  const db::Rows rows =
      SqlBuilder("SELECT id, name, revision, rules, now(), tracked_branches FROM targets WHERE")
          .add(condition, key...)
          .add("AND name IS NOT NULL FOR NO KEY UPDATE SKIP LOCKED")
          .run(db);
  if (rows.empty()) return std::nullopt;
  LockedTarget target;
  Columns(rows[0]).into(target.id, target.name, target.revision, target.rules, target.now,
                        target.tracked_branches);
  return target;
}

LockedTarget require(std::optional<LockedTarget> target) {
  if (!target) throw Busy("the target is busy with other work");
  return std::move(*target);
}

}  // namespace

LockedTarget lock_target(db::Connection& db, Id target) {
  return require(lock_if_free(db, "id = ?", target));
}

LockedTarget lock_or_create_target(db::Connection& db, const std::string& name) {
  constexpr std::string_view kNamed = R"(id = coalesce(
    (SELECT id FROM targets WHERE name = ?), (SELECT target FROM former_names WHERE name = ? AND forwards)))";
  if (auto target = lock_if_free(db, kNamed, name, name)) return std::move(*target);
  // The advisory lock spares the wait for another transaction that is creating the same target.
  db.query(R"(
      INSERT INTO targets (name, rules) SELECT $1, $2
      WHERE NOT EXISTS (SELECT FROM targets WHERE name = $1)
        AND NOT EXISTS (SELECT FROM former_names WHERE name = $1 AND forwards)
        AND pg_try_advisory_xact_lock(hashtextextended($1, 0))
      ON CONFLICT DO NOTHING)",
           name, kRulesVersion);
  return require(lock_if_free(db, kNamed, name, name));
}

std::int64_t renew_revision(db::Connection& db, Id target) {
  thread_local std::random_device source;
  const std::int64_t revision = std::uniform_int_distribution<std::int64_t>(1)(source);
  db.query("UPDATE targets SET revision = $2 WHERE id = $1", target, revision);
  return revision;
}

void mark_rules_current(db::Connection& db, Id target) {
  db.query("UPDATE targets SET rules = $2 WHERE id = $1", target, kRulesVersion);
}

}  // namespace convwatch::server
