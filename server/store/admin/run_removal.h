#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/store/runs/run_store.h"

// A run is deleted in two steps: its own row goes at once, and its results follow, a batch at a time. Readers
// reach a result through its run, so they skip these meanwhile. All that writes needs the target's lock.
namespace convwatch::server {

// Of runs on which no finding of a history rests. A build of an untracked branch goes with its last run.
void drop_runs(db::Connection& db, Id target, std::span<const Id> runs, std::int64_t deletion);

// A suite that has lost its last run was never due.
void withdraw_lateness(db::Connection& db, const RunRecord& dropped);

// Notes the runs of untracked branches that were judged against a build.
void owe_judgement(db::Connection& db, Id base_build);
void owe_judgement_without_base(db::Connection& db, Id target, Timestamp since);  // and those that had none
std::optional<Id> take_run_to_judge(db::Connection& db, Id target);
void set_base_unknown(db::Connection& db, Id run, bool unknown);

bool owes_reanalysis(db::Connection& db, Id target);  // on any branch

// Those with dropped runs, or runs to judge.
std::vector<Id> targets_with_leftovers(db::Connection& db);

// Removes a batch of the dropped runs' results, and the series that only they had; reanalysis must not be
// owed. False if there was none.
bool remove_dropped_results(db::Connection& db, Id target);

// A build of an untracked branch.
struct OldBuild {
  Id target = 0;
  Id id = 0;
};

// Some of those whose runs all arrived more than `age` ago.
std::vector<OldBuild> builds_older_than(db::Connection& db, std::chrono::days age);

// Its runs, excluded or not; none if it is no longer such a build.
std::vector<Id> runs_if_older_than(db::Connection& db, Id build, std::chrono::days age);

}  // namespace convwatch::server
