#pragma once

#include "agent/worker/device/device.h"
#include "agent/worker/library/loader/shared_library.h"

namespace convwatch::agent::miopen {

// Throws CannotRun unless the device's pointers and stream mean the same to the library as to the device.
void require_shared_runtime(const SharedLibrary& library, Device& device);

}  // namespace convwatch::agent::miopen
