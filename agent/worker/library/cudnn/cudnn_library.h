#pragma once

#include <memory>

#include "agent/worker/library/library.h"

namespace convwatch::agent {

// cuDNN 9 through its backend API, on a CUDA device. Throws CannotRun.
std::unique_ptr<Library> load_cudnn(Device& device, const Setup& setup);

}  // namespace convwatch::agent
