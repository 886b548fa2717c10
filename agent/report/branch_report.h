#pragma once

#include <string>

#include "agent/report/branch_check.h"
#include "agent/report/page.h"

namespace convwatch::agent {

// One text for all targets. Its tables are cut, the least grave rows first, to fit a comment on GitHub.
std::string branch_report(const BranchCheck& check, Markup markup, const Http& server);

}  // namespace convwatch::agent
