#pragma once

#include <cstdint>

namespace convwatch::server {

// The key of a target, suite, build, run, series, layer, solver or command.
using Id = std::int32_t;

}  // namespace convwatch::server
