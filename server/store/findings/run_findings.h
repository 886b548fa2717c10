#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/detect/verdict.h"
#include "server/store/runs/run_store.h"

// Findings belong to builds and series. These say which of them bear on a run: those of the problems that it
// holds and, if it is complete, those about its suite.
namespace convwatch::server {

struct RunCourse {
  Id run = 0;
  Course course;
};

struct RunSeries {
  Id run = 0;
  Id series = 0;
};

// The regressions that were raised, confirmed or opened again in the runs' builds, with their runs, among
// which may be others. Those of a branch are given as if it had no other build. Equal courses are given once.
std::vector<RunCourse> read_courses(db::Connection& db, std::span<const RunRecord* const> runs);

// The series with a confirmed regression that is open or acknowledged, and began by the run's build. A
// missing result is no problem of a run. `among` may name all series of the runs, which spares looking at
// others.
std::vector<RunSeries> read_standing(db::Connection& db, std::span<const RunRecord* const> runs,
                                     std::optional<std::span<const Id>> among);

// The ids of the findings that a tracked run's build raised, confirmed, opened again or fixed, as far as they
// bear on the run. Open alarms come first, then suspicions.
std::vector<std::int64_t> news_of_run(db::Connection& db, const RunRecord& run);

// A finding of an untracked branch's build, as the API serves it.
struct BranchFinding {
  std::int64_t id = 0;
  Id series = 0;
  Id layer = 0;
  FindingKind kind = FindingKind::slowdown;
  FindingState state = FindingState::open;
  Confidence confidence = Confidence::confirmed;
  std::string json;
  std::string problem;  // is not stored
};

// Deletes those of the series, and gives them without their JSON.
std::vector<BranchFinding> take_branch_findings(db::Connection& db, Id build, std::span<const Id> series);
void insert_branch_findings(db::Connection& db, Id build, std::span<const BranchFinding> findings);

struct BranchFilter {
  std::vector<std::string> states;  // empty for all
  std::optional<std::string> confidence;
  std::optional<std::string> kind;
  std::optional<std::string> problem;
  std::int64_t after = 0;  // an id
  std::int64_t limit = 0;
};

// Those of each target's newest build on an untracked branch, with their JSON and problem alone. They descend
// by id, from below `filter.after` unless that is 0.
std::vector<BranchFinding> list_newest_branch_findings(db::Connection& db, const RunFilter& runs,
                                                       const BranchFilter& filter);

// Those that bear on a run, by id, with their JSON and problem alone.
std::vector<BranchFinding> list_branch_findings(db::Connection& db, const RunRecord& run,
                                                const BranchFilter& filter);

}  // namespace convwatch::server
