#pragma once

#include "agent/gate/assessment.h"
#include "agent/report/page.h"

namespace convwatch::agent {

// The table of results, of at most `max_rows`, and what the library's picks cost.
void report_results(Page& page, const Run& run, std::size_t max_rows);

// Each result that is not ok, with its cause and the commands that reproduce it, then the totals.
void report_summary(Page& page, const Run& run);

// The server's verdict and how far it goes, with a sentence for each incident.
void report_assessment(Page& page, const Run& run, const Assessment& assessment);

// The MIOpenDriver command of each convolution, a line each, with the layer as a comment.
std::string driver_commands(const Run& run);

}  // namespace convwatch::agent
