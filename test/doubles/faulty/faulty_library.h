#pragma once

#include "agent/library/library.h"

namespace convwatch::test {

// A solver library for the host device, whose solvers compute real convolutions with one planted fault each.
// It offers those named in the variable FAULTY_SOLVERS, separated by commas, in that order.
std::unique_ptr<agent::Library> load_faulty(agent::Device& device, const agent::Setup& setup);

}  // namespace convwatch::test
