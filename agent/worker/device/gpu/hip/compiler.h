#pragma once

#include <string>

namespace convwatch::agent::gpu {

// A code object for `architecture`, from the hiprtc of the bound runtime. Throws CannotRun, with its log.
std::string compile(const std::string& source, const std::string& architecture);

}  // namespace convwatch::agent::gpu
