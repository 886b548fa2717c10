#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "protocol/fields/shard.h"
#include "server/store/columns.h"
#include "server/store/ids.h"

// Shards in SQL; migration 0008 defines is_whole(), in_whole() and parts_of().
namespace convwatch::server {

// Two columns: shard and shards.
inline std::optional<Shard> read_shard(Columns& columns) {
  const auto index = columns.next<std::optional<std::int32_t>>();
  const auto count = columns.next<std::optional<std::int32_t>>();
  return index && count ? std::optional(Shard{*index, *count}) : std::nullopt;
}

// For each of the runs that is a shard of a complete set, the runs of that set.
std::map<Id, std::vector<Id>> read_shard_sets(db::Connection& db, std::span<const Id> runs);

}  // namespace convwatch::server
