#pragma once

#include <memory>

#include "agent/worker/ops/conv/reference.h"

namespace convwatch::agent {

// It works a tile at a time, on all host threads.
std::unique_ptr<ConvReference> make_host_conv_reference();

}  // namespace convwatch::agent
