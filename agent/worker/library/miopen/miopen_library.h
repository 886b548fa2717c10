#pragma once

#include <memory>

#include "agent/worker/library/library.h"
#include "agent/worker/library/loader/shared_library.h"

namespace convwatch::agent {

// Maps libMIOpen.so and what it depends on, which then stay, and calls nothing. Throws CannotRun.
SharedLibrary open_miopen(const Setup& setup);

// Loads libMIOpen.so, from `setup.library` or the system. Throws CannotRun if it is missing or too old, if it
// brings a second HIP runtime into this process, or if it needs a GPU and `device` is the host.
// It changes the process's environment, so call it before other threads start.
std::unique_ptr<Library> load_miopen(Device& device, const Setup& setup);

}  // namespace convwatch::agent
