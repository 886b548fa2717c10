#pragma once

#include "agent/worker/device/device.h"

namespace convwatch::agent {

// The CPUs that this process may run on, and the memory that it may use.
std::unique_ptr<Device> open_host_device(const Setup& setup);

}  // namespace convwatch::agent
