#pragma once

#include <cstdint>
#include <vector>

#include "agent/worker/ops/conv/geometry.h"
#include "agent/worker/ops/conv/tensors.h"
#include "agent/worker/verify/check.h"
#include "protocol/ops/conv/problem.h"

namespace convwatch::agent {

// For a transposed problem, the geometry of untransposed(problem), in which x and y have traded places.
Geometry geometry_of(const ConvProblem& problem);

// full: scan() and compare() every output element. sampled: scan() every one, and compare() the `samples`.
struct CheckRequest {
  CheckMethod method = CheckMethod::full;
  Tolerance tolerance;
  std::vector<std::int64_t> samples;  // ascending indices into the output, each once
};

// Computes a convolution in fp64 on one device, and compares the output with it. Calls throw Failure.
class ConvReference {
 public:
  virtual ~ConvReference() = default;

  // Seconds that comparing every element is expected to take.
  virtual double full_check_seconds(const Geometry& geometry) = 0;
  // The tensors are as the geometry sees them.
  virtual Tally check(const Geometry& geometry, const ConvTensors& tensors, const CheckRequest& request) = 0;
};

}  // namespace convwatch::agent
