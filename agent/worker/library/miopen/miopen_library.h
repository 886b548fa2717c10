#pragma once

#include <memory>

#include "agent/worker/library/library.h"

namespace convwatch::agent {

// Loads libMIOpen.so, from `setup.library` or the system. Throws CannotRun if it is missing or too old, if it
// needs another HIP runtime than this process has, or if it needs a GPU and `device` is the host.
// It changes the process's environment, so call it before other threads start.
std::unique_ptr<Library> load_miopen(Device& device, const Setup& setup);

}  // namespace convwatch::agent
