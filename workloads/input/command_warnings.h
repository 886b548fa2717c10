#pragma once

#include "protocol/ops/driver_command.h"
#include "workloads/input/diagnostics.h"

namespace convwatch::input {

// Warns of all in a command that was ignored, or may have been read otherwise than the driver would.
void warn_of(const DriverCommand& command, std::size_t line, Diagnostics& diagnostics);

}  // namespace convwatch::input
