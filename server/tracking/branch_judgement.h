#pragma once

#include "server/tracking/target_analysis.h"
#include "server/tracking/verdict.h"

namespace convwatch::server {

// Judges a stored run of a branch, together with the other runs of its build, against main at build.base.
// Where main has no such label or commit, the base is main's latest build at or before the run's date. The
// findings join no incident and are not stored.
Judgement judge_branch(db::Connection& db, Id target, TargetAnalysis& analysis, const Run& run,
                       RunEvidence evidence);

}  // namespace convwatch::server
