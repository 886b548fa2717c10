#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/store/runs/run_store.h"

namespace convwatch::server {

// A run, and what the findings make of it now.
struct AssessedRun : RunRecord {
  Verdict verdict = Verdict::pass;
  std::vector<Id> standing;  // its series with a confirmed regression that is open or acknowledged, ascending
};

// Each gets a baseline too. `among` may name all series of the runs, which is faster where they are few.
std::vector<AssessedRun> assess(db::Connection& db, std::vector<RunRecord> runs,
                                std::optional<std::span<const Id>> among = std::nullopt);

AssessedRun assess(db::Connection& db, RunRecord run);

}  // namespace convwatch::server
