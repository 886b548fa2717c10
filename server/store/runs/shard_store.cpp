#include "server/store/runs/shard_store.h"

namespace convwatch::server {

std::map<Id, std::vector<Id>> read_shard_sets(db::Connection& db, std::span<const Id> runs) {
  std::map<Id, std::vector<Id>> sets;
  for (const db::Row& row : db.query(R"(
      SELECT id, ids FROM runs r, parts_of(r) ids WHERE id = ANY($1) AND cardinality(ids) = shards)",
                                     runs))
    sets.emplace(row.get<Id>(0), row.get<std::vector<Id>>(1));
  return sets;
}

}  // namespace convwatch::server
