#pragma once

#include <span>

#include "agent/gate/assessment.h"
#include "agent/report/page.h"

// Times against their baselines, whether or not they made a finding. Nothing is said where the server has
// told no baselines.
namespace convwatch::agent {

struct StepAgainstBaseline {
  double ms = 0;
  double baseline_ms = 0;
};

// Count times time, over the results that have both.
std::optional<StepAgainstBaseline> step_against_baseline(const JudgedRun& judged);

// An item with that, and with how many layers are clearly faster and slower.
void report_step_against_baseline(Page& page, const JudgedRun& judged);

// A table of the problems that slowed most and that sped up most, each once.
void report_moved_times(Page& page, std::span<const JudgedRun> runs);

}  // namespace convwatch::agent
