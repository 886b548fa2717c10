#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/detect/builds/base.h"
#include "server/store/runs/run_store.h"
#include "server/tracking/baseline_tally.h"
#include "server/tracking/target_session.h"

namespace convwatch::server {

// Gives a finding as the API serves it.
using FindingWriter = std::function<std::string(const FindingRecord&)>;

struct BranchAnalysis {
  RunBaseline baseline;
  Base base;
  std::vector<FindingRecord> findings;  // on the run's problems; those that it took away are given as fixed
  // The layers that lack a speedup which their base shows, but has not confirmed.
  std::vector<std::string> lost_gains;
  // Results above their level that raise nothing, since the history does not know their card.
  std::size_t slower_on_strange_card = 0;
};

// Judges the problems of an untracked branch's run, which has just been stored, excluded or restored, by all
// the runs of its build against the confirmed levels at its base, whose branch it enters. The findings are
// stored apart from that history's, and join no incident. `times` may be null.
BranchAnalysis judge_on_branch(TargetSession& session, const RunRecord& run, const FindingWriter& write,
                               BaselineTimes* times);

}  // namespace convwatch::server
