#pragma once

#include "agent/gate/assessment.h"
#include "agent/report/page.h"

namespace convwatch::agent {

// The table of results, of at most `max_rows`, and what the library's picks cost.
void report_results(Page& page, const Run& run, std::size_t max_rows);

// The same with each time's baseline and ratio, as far as a server has told them.
void report_results(Page& page, const JudgedRun& judged, std::size_t max_rows);

// Each result that is not ok, with its cause and the commands that reproduce it, then the totals.
void report_summary(Page& page, const Run& run);

// A sentence for each incident and finding.
void report_findings(Page& page, const Assessment& assessment);

// The server's verdict, how far it goes, and the findings; nothing for a run that no server has judged.
void report_assessment(Page& page, const JudgedRun& judged);

// The MIOpenDriver command of each convolution, a line each, with the layer as a comment.
std::string driver_commands(const Run& run);

// What follows a suite's name: " (partial)", " (shard 2/8)" or nothing.
std::string part_label(const Run& run);

}  // namespace convwatch::agent
