#pragma once

#include <string>

#include "protocol/fields/kernels.h"

namespace convwatch::agent {

// A linker's symbol as its author wrote it, less the return type and the parameters. A name too long for a
// run document is cut, and ends in a hash of the whole, so that different kernels keep different names.
std::string readable_name(const std::string& symbol);

// From an entry for each launch, under its symbol, to a result's list. Empty if that would be too long.
Kernels kernel_list(const Kernels& launches);

}  // namespace convwatch::agent
