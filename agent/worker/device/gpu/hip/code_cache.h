#pragma once

#include <functional>
#include <string>

namespace convwatch::agent::gpu {

// What `make` gave for this recipe, in any earlier process, or else now. Entries lie in the user's cache
// folder. One that is damaged is made again, and a folder that cannot be written only costs time.
std::string cached_code(const std::string& recipe, const std::function<std::string()>& make);

}  // namespace convwatch::agent::gpu
