#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/run.h"
#include "server/detect/builds/base.h"
#include "server/detect/verdict.h"

namespace convwatch::server {

struct RunCircumstances {
  std::int32_t results = 0;
  RunBaseline baseline;
  std::int32_t excused_faults = 0;  // wrong or crashed results of a run that passes, with nothing standing
  bool from_the_future = false;
  bool retest = false;
  bool suite_is_late = false;  // and this shard does not complete a set
  bool deferred = false;
  bool tracked = true;
  Base base;  // of a run on an untracked branch, or in the first build of a tracked one
  bool base_branch_tracked = false;
  std::vector<std::string> lost_gains;     // see BranchAnalysis
  std::size_t slower_on_strange_card = 0;  // the same
  std::string former_default;              // the default branch, if the run has made main that
  std::int64_t findings_left_out = 0;
  std::string renamed_to;  // the target's name, if the run has a former one
};

// Sentences on why a run's verdict may say less than its sender thinks. The run needs no results.
std::vector<std::string> warnings_for(const Run& run, const RunCircumstances& circumstances);

}  // namespace convwatch::server
