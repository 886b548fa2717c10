#include "server/store/admin/target_names.h"

#include <algorithm>
#include <array>

#include "protocol/text.h"
#include "server/store/settings/threshold_store.h"
#include "server/store/targets/backlog.h"
#include "server/support/busy.h"

namespace convwatch::server {
namespace {

void carry_tokens(db::Connection& db, std::string_view from, std::string_view to) {
  for (const db::Row& row : db.query("SELECT id, targets FROM tokens WHERE revoked_at IS NULL ORDER BY id")) {
    const auto globs = row.get<std::vector<std::string>>(1);
    const auto covers = [&](std::string_view name) {
      return std::ranges::any_of(globs, [&](const std::string& glob) { return glob_match(glob, name); });
    };
    if (covers(from) && !covers(to))
      db.query("UPDATE tokens SET targets = targets || $2 WHERE id = $1", row.get<std::int64_t>(0), to);
  }
}

// The newest override wins, so once one is copied, all that applied after it are copied too.
void carry_thresholds(db::Connection& db, const LockedTarget& target, std::string_view to, bool forward) {
  bool copying = false;
  for (const StoredOverride& entry : list_overrides(db)) {
    const bool applies = glob_match(entry.target, to);
    if (!glob_match(entry.target, target.name)) {
      if (applies) request_reanalysis(db, std::array{target.id}, entry.layer);
    } else if (entry.target == target.name && forward && !copying) {
      db.query("UPDATE threshold_overrides SET target = $2 WHERE id = $1", entry.id, to);
    } else if (copying || !applies) {
      copying = true;
      db.query(R"(
          INSERT INTO threshold_overrides (target, layer, min_change, sigmas, accuracy_factor)
          SELECT $2, layer, min_change, sigmas, accuracy_factor FROM threshold_overrides WHERE id = $1)",
               entry.id, to);
    }
  }
}

// A branch's findings are stored as they are served. Within a JSON string, these quotes would be escaped.
void rename_in_branch_findings(db::Connection& db, const LockedTarget& target, std::string_view to) {
  const auto field = [](std::string_view name) {
    std::string json = R"("target":)";
    append_json_string(json, name);
    return json;
  };
  db.query(R"(
      UPDATE branch_findings SET json = replace(json, $2, $3)
      WHERE build = ANY(array(SELECT id FROM builds WHERE target = $1)))",
           target.id, field(target.name), field(to));
}

}  // namespace

std::optional<Id> target_named(db::Connection& db, std::string_view name) {
  return db.query("SELECT (SELECT id FROM targets WHERE name = $1)", name).value<std::optional<Id>>();
}

std::string present_name(db::Connection& db, const std::string& name) {
  const db::Rows rows = db.query(
      "SELECT name FROM targets WHERE id = (SELECT target FROM former_names WHERE name = $1 AND forwards)",
      name);
  return rows.empty() ? name : rows.value<std::string>();
}

bool was_named(db::Connection& db, Id target, std::string_view name) {
  return !db.query("SELECT FROM former_names WHERE target = $1 AND name = $2", target, name).empty();
}

// The lock that lock_or_create_target() takes.
void reserve_name(db::Connection& db, std::string_view name) {
  if (!db.query("SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))", name).value<bool>())
    throw Busy("the name is being taken");
}

void change_name(db::Connection& db, const LockedTarget& target, const std::string& name, bool forward) {
  carry_tokens(db, target.name, name);
  carry_thresholds(db, target, name, forward);
  rename_in_branch_findings(db, target, name);
  db.query("DELETE FROM former_names WHERE target = $1 AND name = $2", target.id, name);
  db.query("INSERT INTO former_names (target, name, forwards) VALUES ($1, $2, $3)", target.id, target.name,
           forward);
  db.query("UPDATE targets SET name = $2 WHERE id = $1", target.id, name);
}

void end_forwarding(db::Connection& db, Id target) {
  db.query("UPDATE former_names SET forwards = false WHERE target = $1", target);
}

}  // namespace convwatch::server
