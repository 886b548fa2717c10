#pragma once

#include <functional>
#include <map>
#include <memory>

#include "agent/worker/device/device.h"
#include "agent/worker/library/library.h"
#include "agent/worker/platform/platform.h"

namespace convwatch::agent {

// Throws CannotRun if there is no such device.
using PlatformFactory = std::function<Platform(const Setup&)>;

// The whole of a worker's main(): serves the agent that started it, and returns the exit code.
int worker_main(int argc, char** argv, const PlatformFactory& open_platform,
                const std::map<Backend, LibraryFactory>& libraries);

}  // namespace convwatch::agent
