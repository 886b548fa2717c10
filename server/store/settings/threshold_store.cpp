#include "server/store/settings/threshold_store.h"

#include "protocol/text.h"
#include "server/store/columns.h"
#include "server/tracking/reanalyse.h"

namespace convwatch::server {
namespace {

// Findings are a function of runs, triage and thresholds, so a new threshold applies to the past too.
void reanalyse_targets(db::Connection& db, std::string_view pattern) {
  for (const db::Row& row : db.query("SELECT id, name FROM targets ORDER BY id")) {
    const auto [id, name] = row.as<std::int32_t, std::string_view>();
    if (!glob_match(pattern, name)) continue;
    db::Transaction transaction(db);
    lock_target(db, id);
    reanalyse(db, id);
    transaction.commit();
  }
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

StoredOverride add_override(db::Connection& db, const ThresholdOverride& entry) {
  const db::Rows added = db.query(
      "INSERT INTO threshold_overrides (target, layer, min_change, sigmas, accuracy_factor) "
      "VALUES ($1, $2, $3, $4, $5) RETURNING id",
      entry.target, entry.layer, entry.min_change, entry.sigmas, entry.accuracy_factor);
  reanalyse_targets(db, entry.target);
  return {entry, added.value<std::int64_t>()};
}

bool remove_override(db::Connection& db, std::int64_t id) {
  const db::Rows removed = db.query("DELETE FROM threshold_overrides WHERE id = $1 RETURNING target", id);
  if (removed.empty()) return false;
  reanalyse_targets(db, removed.value<std::string_view>());
  return true;
}

}  // namespace convwatch::server
