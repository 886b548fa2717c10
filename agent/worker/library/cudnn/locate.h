#pragma once

#include <memory>
#include <string>

#include "agent/worker/library/loader/shared_library.h"

namespace convwatch::agent::cudnn {

// Opens the cuDNN at `path`. With an empty path: the system's, or else the one that pip installed for the
// python3 on the PATH, as it does with PyTorch. Throws CannotRun.
std::unique_ptr<SharedLibrary> open_library(const std::string& path);

// libcudnn is a shim that opens its parts by name, so LD_LIBRARY_PATH could hand it another build's engines.
// Loading those beside it first prevents that. Throws CannotRun if one of them is there and broken.
void load_parts_beside(const SharedLibrary& shim);

// Maps the same files early, on a thread that has time, unless pip has to be asked. A failure is left to the
// two above.
void preload(const std::string& path);

}  // namespace convwatch::agent::cudnn
