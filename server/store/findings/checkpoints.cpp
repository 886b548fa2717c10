#include "server/store/findings/checkpoints.h"

#include "server/store/columns.h"

namespace convwatch::server {

Checkpoint checkpoint_before(db::Connection& db, Id target, const Dictionary& dictionary,
                             const BuildKey& build) {
  constexpr std::string_view kLatest = R"(
    SELECT b.id, b.date, b.label, c.state FROM checkpoints c JOIN builds b ON b.id = c.build
    WHERE c.target = $1 AND b.target = $1 AND (b.date, b.label) <= ($2, $3)
    ORDER BY b.date DESC, b.label DESC LIMIT 1)";
  for (const db::Row& row : db.query(kLatest, target, build.date, build.label)) {
    Columns columns(row);
    BuildKey next;
    columns.into(next.id, next.date, next.label);
    if (auto fold = Fold::load(dictionary, columns.next<db::Bytes>().data)) return {next, std::move(*fold)};
  }
  return {BuildKey{}, Fold(dictionary)};
}

void save_checkpoint(db::Connection& db, Id target, const BuildKey& next, Fold& fold) {
  db.query(
      "INSERT INTO checkpoints (build, target, state) VALUES ($1, $2, $3)"
      " ON CONFLICT (build) DO UPDATE SET state = excluded.state",
      next.id, target, db::Bytes{fold.save()});
}

void drop_checkpoints_after(db::Connection& db, Id target, const BuildKey& build) {
  db.query(
      "DELETE FROM checkpoints c USING builds b"
      " WHERE c.target = $1 AND b.target = $1 AND b.id = c.build AND (b.date, b.label) > ($2, $3)",
      target, build.date, build.label);
}

}  // namespace convwatch::server
