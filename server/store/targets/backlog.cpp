#include "server/store/targets/backlog.h"

#include "server/detect/finding.h"
#include "server/store/columns.h"

namespace convwatch::server {
namespace {

std::vector<PendingSeries> read_pending(const db::Rows& rows) {
  std::vector<PendingSeries> pending;
  for (const db::Row& row : rows) {
    PendingSeries& one = pending.emplace_back();
    Columns(row).into(one.series, one.since, one.upgrade);
  }
  return pending;
}

}  // namespace

void request_reanalysis(db::Connection& db, std::span<const Id> targets, std::string_view layer) {
  db.query("INSERT INTO reanalysis_requests (target, layer) SELECT unnest($1), $2", targets, layer);
}

std::vector<std::string> take_requests(db::Connection& db, Id target) {
  return db
      .query(R"(WITH taken AS (DELETE FROM reanalysis_requests WHERE target = $1 RETURNING layer)
                SELECT array(SELECT DISTINCT layer FROM taken))",
             target)
      .value<std::vector<std::string>>();
}

std::vector<NamedLayer> named_layers(db::Connection& db, Id target) {
  std::vector<NamedLayer> layers;
  for (const db::Row& row : db.query(R"(
      SELECT s.id, s.problem, l.name FROM series s, LATERAL (SELECT DISTINCT name FROM layers WHERE series = s.id) l
      WHERE s.target = $1 ORDER BY s.id)",
                                     target)) {
    NamedLayer& layer = layers.emplace_back();
    Columns(row).into(layer.series, layer.problem, layer.name);
  }
  return layers;
}

std::vector<Id> all_series(db::Connection& db, Id target) {
  return db.query("SELECT array(SELECT id FROM series WHERE target = $1 ORDER BY id)", target)
      .value<std::vector<Id>>();
}

void add_pending(db::Connection& db, const Line& line, std::span<const Id> series, Timestamp since,
                 bool upgrade) {
  db.query(R"(
      INSERT INTO pending_series AS p (series, target, since, upgrade, branch)
      SELECT DISTINCT unnest($2), $1, $3, $4, $5
      ON CONFLICT (series, branch) DO UPDATE SET since = least(p.since, $3), upgrade = p.upgrade OR $4
      WHERE p.since > $3 OR $4)",
           line.target, series, since, upgrade, line.branch);
}

void remove_pending(db::Connection& db, const Line& line, std::span<const Id> series) {
  db.query("DELETE FROM pending_series WHERE series = ANY($1) AND branch = $2", series, line.branch);
}

bool has_pending(db::Connection& db, const Line& line) {
  return !first_pending(db, line, 1).empty();
}

std::vector<PendingSeries> first_pending(db::Connection& db, const Line& line, std::int64_t limit) {
  return read_pending(
      db.query("SELECT series, since, upgrade FROM pending_series WHERE target = $1 AND branch = $2 "
               "ORDER BY series LIMIT $3",
               line.target, line.branch, limit));
}

std::vector<PendingSeries> pending_among(db::Connection& db, const Line& line, std::span<const Id> series) {
  return read_pending(
      db.query("SELECT series, since, upgrade FROM pending_series WHERE series = ANY($1) AND branch = $2 "
               "ORDER BY series",
               series, line.branch));
}

void note_deferral(db::Connection& db, Id target) {
  db.query("UPDATE targets SET deferred_at = clock_timestamp() WHERE id = $1", target);
}

std::vector<Id> targets_with_backlog(db::Connection& db) {
  return db
      .query(R"(
      SELECT array(
        SELECT id FROM targets t
        WHERE name IS NOT NULL AND coalesce(deferred_at < now() - interval '2 seconds', true) AND (
          rules < $1
          OR EXISTS (SELECT FROM reanalysis_requests WHERE target = t.id OFFSET 0)
          OR EXISTS (SELECT FROM pending_series WHERE target = t.id OFFSET 0)
          OR EXISTS (SELECT FROM incidents WHERE target = t.id AND stale OFFSET 0)
          OR EXISTS (SELECT FROM runs WHERE target = t.id AND baseline_compared IS NULL OFFSET 0))
        ORDER BY id))",
             kRulesVersion)
      .value<std::vector<Id>>();
}

}  // namespace convwatch::server
