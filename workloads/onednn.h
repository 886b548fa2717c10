#pragma once

#include <string_view>
#include <vector>

#include "protocol/ops/layer.h"
#include "workloads/input/diagnostics.h"

namespace convwatch {

// The convolutions in a log of ONEDNN_VERBOSE, or in benchdnn's commands, batch files or output, each once
// and with its repeats as its count. A file that --batch names is read from beside `path`. Throws InputError
// for a faulty descriptor that a person wrote, or if there is no convolution.
std::vector<Layer> read_onednn(std::string_view text, std::string_view path, input::Diagnostics& diagnostics);

}  // namespace convwatch
