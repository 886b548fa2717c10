#pragma once

#include <string>
#include <string_view>

#include "agent/wire/installation.h"
#include "agent/worker/library/loader/shared_library.h"

namespace convwatch::agent::miopen {

// In a build with the hipDNN wrapper, libMIOpen.so only forwards, and this is the file behind it.
std::string file_with_solvers(const SharedLibrary& library);

// The files that this MIOpen takes for a card such as gfx942, or for any card if `architecture` is empty.
Installation survey(const SharedLibrary& library, std::string_view architecture);

// Differs between builds that may compile a kernel differently. It reads the libraries, which may take
// seconds.
std::string build_key(const SharedLibrary& library, const Installation& installation);

}  // namespace convwatch::agent::miopen
