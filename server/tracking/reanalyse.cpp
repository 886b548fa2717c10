#include "server/tracking/reanalyse.h"

#include "server/tracking/analysis_cache.h"

namespace convwatch::server {

void lock_target(db::Connection& db, std::int32_t target) {
  db.query("UPDATE targets SET revision = $2 WHERE id = $1", target, new_revision());
}

void reanalyse(db::Connection& db, std::int32_t target, std::optional<BuildId> from) {
  lock_target(db, target);
  TargetAnalysis analysis(db, target,
                          db.query("SELECT name FROM targets WHERE id = $1", target).value<std::string>());
  analysis.update(db, from ? first_build(db, {static_cast<Id>(*from)}) : BuildKey{});
}

}  // namespace convwatch::server
