#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "protocol/ops/rnn/problem.h"

namespace convwatch {

// Sets the batch, the steps and the lengths to those of a real batch, given in any order. Where a key that
// lists them would not leave `spare_bytes` of a name's limit, it sets the nearest drawn ones and gives false.
// Throws InputError if the problem is not valid with them.
bool observe_lengths(RnnProblem& problem, std::vector<std::int64_t> lengths, std::size_t spare_bytes = 0);

inline constexpr const char* kLengthsWereDrawn =
    "a problem key cannot list so many different lengths; the nearest draws them from a distribution";

}  // namespace convwatch
