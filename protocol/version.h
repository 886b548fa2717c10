#pragma once

#include <string_view>

namespace convwatch {

std::string_view version();

}  // namespace convwatch
