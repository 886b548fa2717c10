#pragma once

#include <optional>
#include <string_view>

#include "protocol/ops/conv/problem.h"

namespace convwatch::agent {

// The convolution that a find-db key such as 3-224-224-7x7-64-112-112-1-3x3-2x2-1x1-0-NCHW-BF16-F stands for.
// Gives nothing for a key that no problem key describes: mixed types or layouts, a bias, an unknown suffix,
// or sizes that are no convolution's. Throws InputError if the text is not a key at all.
std::optional<ConvProblem> parse_find_db_key(std::string_view key);

}  // namespace convwatch::agent
