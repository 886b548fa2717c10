#pragma once

#include <string>
#include <vector>

#include "agent/client/views.h"
#include "agent/report/page.h"

namespace convwatch::agent {

// The nightlies from a date on: what broke, what was fixed, what still stands, and each suite's step time.
void report_period(Page& page, const Http& server, const std::vector<std::string>& targets, Timestamp since);

}  // namespace convwatch::agent
