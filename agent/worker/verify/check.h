#pragma once

#include <cstdint>
#include <vector>

#include "agent/worker/verify/geometry.h"
#include "agent/worker/verify/tally.h"
#include "protocol/ops/conv/problem.h"
#include "protocol/run.h"

namespace convwatch::agent {

// full: scan() and compare() every output element. sampled: scan() every one, and compare() the `samples`.
struct CheckRequest {
  CheckMethod method = CheckMethod::full;
  Tolerance tolerance;
  std::vector<std::int64_t> samples;  // ascending indices into the output, each once
};

inline Format format_of(DataType type) {
  constexpr std::array kFormats{Format::fp32, Format::tf32, Format::fp16, Format::bf16, Format::int8};
  return kFormats.at(static_cast<std::size_t>(type));
}

// For a transposed problem, the geometry of untransposed(problem), in which x and y have traded places.
Geometry geometry_of(const ConvProblem& problem);

}  // namespace convwatch::agent
