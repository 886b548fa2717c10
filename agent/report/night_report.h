#pragma once

#include "agent/gate/assessment.h"
#include "agent/report/page.h"

// Reports on a night: the runs, at least one, of several suites in one build.
namespace convwatch::agent {

// Each problem's result once, with a count of 1, as a run of "3 suites".
Run distinct_results(std::span<const Run> runs);

// One verdict with each incident once, as far as a server has judged, and a row for each suite.
void report_night(Page& page, std::span<const JudgedRun> runs);

}  // namespace convwatch::agent
