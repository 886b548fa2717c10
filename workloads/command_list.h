#pragma once

#include <string_view>
#include <vector>

#include "protocol/ops/layer.h"
#include "workloads/input/diagnostics.h"

namespace convwatch {

// The problems in a list of MIOpenDriver commands or a log of MIOPEN_ENABLE_LOGGING_CMD=1, each once and
// with its repeats as its count. Throws InputError for a faulty command that a person wrote, or if there is
// none.
std::vector<Layer> read_command_list(std::string_view text, input::Diagnostics& diagnostics);

}  // namespace convwatch
