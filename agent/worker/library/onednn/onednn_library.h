#pragma once

#include "agent/worker/library/library.h"

namespace convwatch::agent {

// oneDNN 2 or 3, on the host device. A solver's id is its implementation's name.
std::unique_ptr<Library> load_onednn(Device& device, const Setup& setup);

}  // namespace convwatch::agent
