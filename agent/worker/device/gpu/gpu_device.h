#pragma once

#include <memory>

#include "agent/worker/device/device.h"

namespace convwatch::agent {

// Card `setup.device` of the runtime that this program was built for, CUDA or HIP. Throws CannotRun.
std::unique_ptr<Device> open_gpu_device(const Setup& setup);

}  // namespace convwatch::agent
