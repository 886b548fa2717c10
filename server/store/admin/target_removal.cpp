#include "server/store/admin/target_removal.h"

#include <fmt/format.h>

namespace convwatch::server {
namespace {

constexpr std::int64_t kRowsAtOnce = 20'000;
constexpr std::int64_t kParentsAtOnce = 200;

// Rows that are found by the keys $1 of their parents.
struct Children {
  std::string_view table;
  std::string_view condition;
};

// A table with a column `target`, and what hangs from its rows.
struct Family {
  std::string_view table;
  std::string_view key;
  std::vector<Children> children;
};

// Whatever refers to a row comes before it.
const std::vector<Family>& families() {
  static const std::vector<Family> kFamilies{
      {"incidents", "id", {{"triage_log", "incident = ANY($1)"}, {"incident_suites", "incident = ANY($1)"}}},
      {"findings", "id", {{"rulings", "finding = ANY($1)"}}},
      {"runs",
       "id",
       {{"results", "run = ANY($1)"}, {"candidates", "run = ANY($1)"}, {"run_details", "run = ANY($1)"}}},
      {"deleted_runs", "run", {{"results", "run = ANY($1)"}, {"candidates", "run = ANY($1)"}}},
      {"runs_to_judge", "run", {}},
      {"series",
       "id",
       {{"rulings", "finding = ANY(array(SELECT id FROM withdrawn_findings WHERE series = ANY($1)))"},
        {"withdrawn_findings", "series = ANY($1)"},
        {"checkpoints", "series = ANY($1)"},
        {"pending_series", "series = ANY($1)"},
        {"layers", "series = ANY($1)"}}},
      {"builds", "id", {{"branch_findings", "build = ANY($1)"}}},
      {"suites", "id", {}},
      {"solvers", "id", {}},
      {"commands", "id", {}},
      {"kernel_lists", "id", {}},
      {"histories", "target", {}},
      {"reanalysis_requests", "target", {}}};
  return kFamilies;
}

// Spends `budget`, in rows. False if that ran out first.
bool remove_family(db::Connection& db, Id target, const Family& family, std::int64_t& budget) {
  while (budget > 0) {
    const auto keys = db.query(fmt::format("SELECT array(SELECT {} FROM {} WHERE target = $1 LIMIT $2)",
                                           family.key, family.table),
                               target, kParentsAtOnce)
                          .value<std::vector<std::int64_t>>();
    if (keys.empty()) return true;
    for (const auto& [table, condition] : family.children) {
      budget -=
          db.query(fmt::format(
                       "DELETE FROM {0} WHERE ctid = ANY(array(SELECT ctid FROM {0} WHERE {1} LIMIT $2))",
                       table, condition),
                   keys, budget)
              .affected();
      if (budget == 0) return false;
    }
    budget -=
        db.query(fmt::format("DELETE FROM {} WHERE {} = ANY($1)", family.table, family.key), keys).affected();
  }
  return false;
}

// A message that also tells of other targets goes on without this one, under one of their notifications.
void remove_messages(db::Connection& db, Id target) {
  // The lock of claim_waiting().
  db.query("SELECT FROM pg_advisory_xact_lock('notifications'::regclass::oid::integer, 0)");
  const auto own = db.query(R"(
      SELECT array(SELECT id FROM notifications WHERE incident = ANY(array(SELECT id FROM incidents WHERE target = $1))))",
                            target)
                       .value<std::vector<std::int64_t>>();
  db.query(R"(
      WITH heirs AS (SELECT message, min(id + 0) AS heir FROM notifications
                     WHERE message = ANY($1) AND id <> ALL($1) GROUP BY message),
      handed AS (UPDATE outbox SET notification = heir FROM heirs WHERE notification = message)
      UPDATE notifications n SET message = heir FROM heirs WHERE n.message = heirs.message)",
           own);
  db.query("DELETE FROM outbox WHERE notification = ANY($1)", own);
  db.query("DELETE FROM notifications WHERE id = ANY($1)", own);
}

}  // namespace

void hide_target(db::Connection& db, Id target) {
  remove_messages(db, target);
  db.query("DELETE FROM former_names WHERE target = $1", target);
  db.query("UPDATE targets SET name = NULL WHERE id = $1", target);
}

std::vector<Id> hidden_targets(db::Connection& db) {
  return db.query("SELECT array(SELECT id FROM targets WHERE name IS NULL ORDER BY id)")
      .value<std::vector<Id>>();
}

bool remove_rows_of_target(db::Connection& db, Id target) {
  db::Transaction transaction(db);
  if (db.query("SELECT FROM targets WHERE id = $1 AND name IS NULL FOR UPDATE SKIP LOCKED", target).empty())
    return false;
  std::int64_t budget = kRowsAtOnce;
  bool done = true;
  for (const Family& family : families()) done = done && remove_family(db, target, family, budget);
  if (done) db.query("DELETE FROM targets WHERE id = $1", target);
  transaction.commit();
  return !done;
}

// No document can have so long an id.
void release_run_id(db::Connection& db, std::string_view uid) {
  db.query(R"(
      UPDATE runs r SET uid = rpad(id::text, 600)
      WHERE uid = $1 AND (SELECT name IS NULL FROM targets WHERE id = r.target))",
           uid);
}

}  // namespace convwatch::server
