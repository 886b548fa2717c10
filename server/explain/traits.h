#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace convwatch::server {

// The fewest traits, at most three, that every affected problem has and no unaffected one has all of.
// Each completes "has ...": "a tensor above 2^31 bytes", "stride 2x2". None where nothing separates them.
std::vector<std::string> separating_traits(std::span<const std::string_view> affected,
                                           std::span<const std::string_view> unaffected);

}  // namespace convwatch::server
