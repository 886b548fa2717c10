#include "protocol/ops/conv/depth.h"

#include <algorithm>
#include <numeric>

namespace convwatch {

std::int64_t max_depth(const ConvProblem& problem) {
  const ConvProblem p = untransposed(problem);
  const Extent output = p.output();
  std::int64_t depth = p.n;
  if (p.direction != Direction::wgrad) depth = (p.direction == Direction::fwd ? p.c : p.k) / p.groups;
  for (std::size_t axis = 0; axis < output.size(); ++axis) {
    if (p.direction == Direction::fwd) {
      depth *= std::min(p.filter[axis], p.input[axis]);
    } else if (p.direction == Direction::wgrad) {
      depth *= std::min(output[axis], p.input[axis]);
    } else {
      const std::int64_t period = p.stride[axis] / std::gcd(p.stride[axis], p.dilation[axis]);
      depth *= std::min((p.filter[axis] + period - 1) / period, output[axis]);
    }
  }
  return depth;
}

}  // namespace convwatch
