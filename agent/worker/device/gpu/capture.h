#pragma once

#include <functional>

#include "agent/worker/device/gpu/runtime.h"
#include "protocol/fields/kernels.h"

namespace convwatch::agent::gpu {

// As Device::capture().
Kernels capture_launches(Stream stream, const std::function<void()>& launch);

}  // namespace convwatch::agent::gpu
