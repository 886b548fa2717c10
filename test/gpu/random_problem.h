#pragma once

#include <random>

#include "protocol/input_error.h"
#include "protocol/ops/conv/problem.h"

namespace convwatch::agent::gpu {

// A valid ordinary convolution of any direction, type and layout, with at most `most_flops`.
inline ConvProblem random_problem(std::mt19937_64& random, double most_flops, std::int64_t most_channels) {
  const auto between = [&](std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(high - low + 1));
  };
  ConvProblem problem;
  problem.direction = static_cast<Direction>(between(0, 2));
  problem.dtype = static_cast<DataType>(between(0, 4));
  problem.layout = static_cast<Layout>(between(0, 3));
  while (true) {
    problem.n = between(1, 9);
    problem.groups = between(0, 1) == 0 ? 1 : between(2, 5);
    problem.c = problem.groups * between(1, between(1, most_channels));
    problem.k = problem.groups * between(1, between(1, most_channels));
    for (int axis = 3 - problem.spatial_rank(); axis < 3; ++axis) {
      problem.input[axis] = between(1, between(1, 30));
      problem.filter[axis] = between(1, between(1, 6));
      problem.padding[axis] = between(0, between(0, 5));
      problem.stride[axis] = between(1, between(1, 5));
      problem.dilation[axis] = between(1, between(1, 4));
    }
    try {
      validate(problem);
      if (problem.flops() <= most_flops && static_cast<double>(problem.largest_tensor_bytes()) <= most_flops)
        return problem;
    } catch (const InputError&) {
      // The filter is larger than the padded input: draw again.
    }
  }
}

}  // namespace convwatch::agent::gpu
