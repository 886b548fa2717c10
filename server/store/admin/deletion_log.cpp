#include "server/store/admin/deletion_log.h"

#include "server/store/columns.h"
#include "server/store/sql_builder.h"

namespace convwatch::server {

std::int64_t log_deletion(db::Connection& db, const Deletion& deletion) {
  return db
      .query(R"(
      INSERT INTO deletions (kind, author, target, target_name, branch, build, suite, run)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id)",
             name_of(deletion.kind), deletion.author, deletion.target_id, deletion.target, deletion.branch,
             deletion.build, deletion.suite, deletion.run)
      .value<std::int64_t>();
}

std::vector<LoggedDeletion> list_deletions(db::Connection& db, const DeletionFilter& filter) {
  SqlBuilder sql(R"(
    SELECT kind, id, at, author, target, target_name, branch, build, suite, run,
      CASE WHEN kind = 'target' THEN NOT EXISTS (SELECT FROM targets WHERE id = d.target)
           ELSE NOT EXISTS (SELECT FROM deleted_runs WHERE deletion = d.id) END
    FROM deletions d)");
  sql.add("WHERE target_name LIKE ANY(?)", filter.visible)
      .add_if("AND target_name = ?", filter.target)
      .add_if("AND id < ?", filter.after)
      .add("ORDER BY id DESC LIMIT ?", filter.limit);
  std::vector<LoggedDeletion> entries;
  for (const db::Row& row : sql.run(db)) {
    LoggedDeletion& entry = entries.emplace_back();
    Columns columns(row);
    entry.kind = columns.named<DeletionKind>();
    columns.into(entry.id, entry.at, entry.author, entry.target_id, entry.target, entry.branch, entry.build,
                 entry.suite, entry.run, entry.finished);
  }
  return entries;
}

}  // namespace convwatch::server
