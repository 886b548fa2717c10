#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/fields/shard.h"
#include "protocol/run.h"
#include "server/detect/verdict.h"
#include "server/store/ids.h"

namespace convwatch::server {

// Patterns for LIKE: the targets that a caller may see.
using TargetPatterns = std::vector<std::string>;

// What is known of a run without reading its results.
struct RunRecord {
  Id id = 0;
  Id target_id = 0;
  Id suite_id = 0;
  Id build_id = 0;
  std::string uid;
  std::string target;
  std::string suite;
  std::string branch;
  bool partial = false;
  bool excluded = false;
  bool retest = false;
  std::optional<Shard> shard;
  bool tracked = true;        // it is part of its branch's history; otherwise it is judged against a base
  bool base_unknown = false;  // when it arrived
  Build build;                // as its document has it
  Timestamp placed;           // its date in history
  Timestamp received;
  std::optional<RunBaseline> baseline;  // nothing until it is worked out
  std::int32_t result_count = 0;
  std::vector<std::int32_t> status_counts;
  double total_ms = 0;
  std::optional<double> pick_ratio;
  std::int32_t pick_problems = 0;
  std::int32_t pick_wrong_candidates = 0;
};

struct RunFilter {
  std::optional<std::string> target;
  std::optional<std::string> suite;
  std::optional<std::string> branch;
  std::optional<std::string> build;  // a label
  // ASCII case is ignored in these three.
  std::optional<std::string> branch_part;
  std::optional<std::string> build_part;
  std::optional<std::string> commit;  // either may abbreviate the other
  TargetPatterns visible{"%"};
  std::optional<Id> after;  // the last run of the previous page
  std::int64_t limit = 1;
};

// Newest build first.
std::vector<RunRecord> list_runs(db::Connection& db, const RunFilter& filter);

std::vector<RunRecord> runs_with_ids(db::Connection& db, const std::vector<Id>& ids);

// Those that are not excluded, oldest first.
std::vector<RunRecord> runs_of_builds(db::Connection& db, const std::vector<Id>& builds);

std::optional<RunRecord> find_run(db::Connection& db, std::string_view uid);

// The document without its results.
Run read_run_header(db::Connection& db, const RunRecord& record);

}  // namespace convwatch::server
