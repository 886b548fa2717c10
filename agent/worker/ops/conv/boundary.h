#pragma once

#include <cstdint>
#include <string>

#include "agent/worker/ops/conv/geometry.h"

// Whether wrong elements have to do with a 32-bit limit. Each function names one, or gives nothing.
namespace convwatch::agent {

// The limit that a tensor crosses where the output's errors begin.
std::string boundary_at(const Geometry& geometry, std::int64_t first_bad);

std::string largest_limit_passed(const Geometry& geometry);

}  // namespace convwatch::agent
