#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/store/runs/run_store.h"
#include "server/tracking/target_session.h"

namespace convwatch::server {

// Gives a finding as the API serves it.
using FindingWriter = std::function<std::string(const FindingRecord&)>;

struct BranchAnalysis {
  RunBaseline baseline;
  bool base_unknown = false;            // main has no build that build.base names
  std::vector<FindingRecord> findings;  // on the run's problems; those that it took away are given as fixed
};

// Judges the problems of a branch's run, which has just been stored, excluded or restored, by all the runs of
// its build against main at build.base. Where main has no such label or commit, the base is main's latest
// build at or before the run's date. The findings are stored apart from main's, and join no incident.
BranchAnalysis judge_on_branch(TargetSession& session, const RunRecord& run, const FindingWriter& write);

}  // namespace convwatch::server
