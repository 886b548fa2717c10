#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/store/runs/run_store.h"

namespace convwatch::server {

struct TargetRecord {
  std::string name;
  std::vector<std::string> former_names;  // that forward
  std::vector<std::string> suites;
  std::vector<std::string> tracked_branches;  // globs
  std::vector<std::string> branches;          // that have a history, main first
  std::string default_branch;
  bool reanalysing = false;  // some of its findings may yet change
};

// By name, from the first after `after`.
std::vector<TargetRecord> list_targets(db::Connection& db, const TargetPatterns& visible,
                                       std::string_view after, std::int64_t limit);

std::optional<TargetRecord> find_target(db::Connection& db, std::string_view name);

// A complete run or set of shards in a history that is not excluded.
struct Night {
  Id id = 0;
  Id build_id = 0;
  std::string run;
  std::string build;
  Timestamp date;
  double total_ms = 0;
  std::vector<Id> parts;  // the run, or the shards, of which `id` is the first
  Timestamp last_date;    // of those; `date` is the earliest
};

struct SuiteOverview {
  Id id = 0;
  bool retired = false;
  bool late = false;
  RunRecord last_run;
  std::vector<Night> trend;
};

struct OverviewQuery {
  std::optional<std::string> target;
  std::optional<std::string> branch;  // or else each target's default one
  TargetPatterns visible;
  std::optional<Id> after;  // the last suite of the previous page
  std::int64_t limit = 1;
};

// The suites that have had a night, by target and name.
std::vector<SuiteOverview> read_overview(db::Connection& db, const OverviewQuery& query);

// Where a suite stands on a branch. Excluded runs do not count.
struct SuiteHead {
  Id id = 0;
  bool retired = false;
  bool late = false;
  std::string branch;
  std::vector<Id> runs;  // those of its newest build, and its newest complete one
};

// The suites that have a run on the branch, even if only a partial one, by target and name.
std::vector<SuiteHead> read_suite_heads(db::Connection& db, const OverviewQuery& query);

std::optional<Id> find_suite(db::Connection& db, std::string_view target, std::string_view suite);

// The newest `count` nights of a suite on a branch, inherited ones too, oldest first.
std::vector<Night> last_nights(db::Connection& db, Id suite, const std::string& branch, std::int64_t count,
                               std::optional<Timestamp> until);

// Nobody waits for the nightly of a retired suite.
void set_retired(db::Connection& db, Id suite, std::string_view branch, bool retired);

}  // namespace convwatch::server
