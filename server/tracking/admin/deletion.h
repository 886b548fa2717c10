#pragma once

#include <chrono>
#include <stop_token>
#include <string>

#include "server/tracking/branch_judgement.h"

// What is deleted is out of every view, and in the log of deletions, when the call returns. Its rows are then
// removed in short transactions: for a moment at once, and the rest by remove_deleted(). Call these outside a
// transaction; several servers may do so at once.
namespace convwatch::server {

// Both are false if there is none, and throw Busy.
bool delete_target(db::Connection& db, const std::string& name, const std::string& author);
bool delete_run(db::Connection& db, MemoryCache& cache, const RunRecord& run, const std::string& author,
                const FindingWriter& write);

// Deletes the builds of untracked branches whose last run arrived more than `age` ago.
void expire_branches(db::Connection& db, std::chrono::days age, const std::stop_token& stop);

// Works until nothing is left, with the targets taking turns.
void remove_deleted(db::Connection& db, MemoryCache& cache, const FindingWriter& write,
                    const std::stop_token& stop);

}  // namespace convwatch::server
