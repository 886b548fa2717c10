#pragma once

#include "agent/client/answers.h"
#include "agent/report/page.h"

namespace convwatch::agent {

// The `top` worst problems, what differs in the environment, and the totals.
void report_comparison(Page& page, const ComparedRun& base, const ComparedRun& head,
                       const Comparison& comparison, std::size_t top);

// The totals and every problem, for scripts.
std::string comparison_json(const Comparison& comparison);

}  // namespace convwatch::agent
