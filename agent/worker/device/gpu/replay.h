#pragma once

#include <functional>

#include "agent/worker/device/gpu/runtime.h"

namespace convwatch::agent::gpu {

// As Device::record(), by a graph. It gives nothing on HIP, where no card has shown that graphs time well.
std::function<void()> record_graph(Stream stream, const std::function<void()>& launch);

}  // namespace convwatch::agent::gpu
