#include "server/store/settings/threshold_store.h"

#include "protocol/text.h"
#include "server/store/columns.h"
#include "server/store/targets/backlog.h"

namespace convwatch::server {
namespace {

std::vector<Id> request_for(db::Connection& db, std::string_view target, std::string_view layer) {
  std::vector<Id> targets;
  for (const db::Row& row : db.query("SELECT id, name FROM targets WHERE name IS NOT NULL ORDER BY id")) {
    if (glob_match(target, row.get<std::string_view>(1))) targets.push_back(row.get<Id>(0));
  }
  request_reanalysis(db, targets, layer);
  return targets;
}

}  // namespace

std::vector<StoredOverride> list_overrides(db::Connection& db) {
  std::vector<StoredOverride> entries;
  for (const db::Row& row : db.query("SELECT id, target, layer, min_change, sigmas, accuracy_factor FROM "
                                     "threshold_overrides ORDER BY id")) {
    StoredOverride& entry = entries.emplace_back();
    Columns(row).into(entry.id, entry.target, entry.layer, entry.min_change, entry.sigmas,
                      entry.accuracy_factor);
  }
  return entries;
}

std::vector<ThresholdOverride> load_overrides(db::Connection& db) {
  const std::vector<StoredOverride> stored = list_overrides(db);
  return {stored.begin(), stored.end()};
}

StoredOverride add_override(db::Connection& db, const ThresholdOverride& entry, std::vector<Id>& targets) {
  const db::Rows added = db.query(
      "INSERT INTO threshold_overrides (target, layer, min_change, sigmas, accuracy_factor) "
      "VALUES ($1, $2, $3, $4, $5) RETURNING id",
      entry.target, entry.layer, entry.min_change, entry.sigmas, entry.accuracy_factor);
  targets = request_for(db, entry.target, entry.layer);
  return {entry, added.value<std::int64_t>()};
}

bool remove_override(db::Connection& db, std::int64_t id, std::vector<Id>& targets) {
  const db::Rows removed =
      db.query("DELETE FROM threshold_overrides WHERE id = $1 RETURNING target, layer", id);
  if (removed.empty()) return false;
  targets = request_for(db, removed[0].get<std::string_view>(0), removed[0].get<std::string_view>(1));
  return true;
}

}  // namespace convwatch::server
