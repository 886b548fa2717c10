#pragma once

#include <cstdint>
#include <stop_token>

#include "server/store/settings/threshold_store.h"
#include "server/tracking/target_memory.h"

// The work that no request waits for, and the changes that cause it. Call these outside a transaction;
// several servers may do so at once.
namespace convwatch::server {

// Works until nothing is owed, a short transaction at a time, with the targets taking turns.
void work_off_backlog(db::Connection& db, MemoryCache& cache, const std::stop_token& stop);

// As much of it as a request can wait for.
void reanalyse_for_a_moment(db::Connection& db, MemoryCache& cache, const std::vector<Id>& targets);

// A threshold applies to the past too. These two do as much of that as takes a moment, and leave the rest
// owed.
StoredOverride add_threshold(db::Connection& db, MemoryCache& cache, const ThresholdOverride& entry);
bool remove_threshold(db::Connection& db, MemoryCache& cache, std::int64_t id);  // false if there is none

}  // namespace convwatch::server
