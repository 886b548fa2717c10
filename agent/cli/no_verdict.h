#pragma once

#include "agent/cli/commands.h"

namespace convwatch::agent {

// Makes the command's report files say that there is no verdict, and why, so that an earlier night's do not
// pass for tonight's. It leaves out links and streams, and files that cannot be written.
void leave_no_verdict(const Destination& destination, const std::string& cause);

}  // namespace convwatch::agent
