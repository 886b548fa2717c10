#pragma once

#include <functional>
#include <map>
#include <memory>

#include "agent/worker/device/device.h"
#include "agent/worker/library/library.h"

namespace convwatch::agent {

// Throws CannotRun if there is no such device.
using DeviceFactory = std::function<std::unique_ptr<Device>(const Setup&)>;

// The whole of a worker's main(): serves the agent that started it, and returns the exit code.
int worker_main(int argc, char** argv, const DeviceFactory& open_device,
                const std::map<Backend, LibraryFactory>& libraries);

}  // namespace convwatch::agent
