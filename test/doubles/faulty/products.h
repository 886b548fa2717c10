#pragma once

#include <cstdint>
#include <functional>

#include "protocol/ops/conv/problem.h"

namespace convwatch::test {

// One multiplication of a convolution, as offsets into the problem's own tensors.
struct Product {
  std::int64_t x;
  std::int64_t w;
  std::int64_t y;
  bool in_padding_row;  // then one offset is that of the nearest real row, which a healthy solver skips
};

// Straight from the definitions of convolution and transposed convolution. It shares no index arithmetic with
// the agent's reference, so that each checks the other.
void for_each_product(const ConvProblem& problem, const std::function<void(const Product&)>& visit);

}  // namespace convwatch::test
