#pragma once

#include "agent/worker/library/library.h"

namespace convwatch::test {

// A solver library for the host device, whose solvers compute real convolutions with one planted fault each.
// It offers those named in the variable FAULTY_SOLVERS, separated by commas, in that order. Some
// take a size: scales:0.01, shifts_one_element:0.5, and bf16_partial_sums:4 for the number of splits.
// rnn_solver.h has its recurrent layers.
std::unique_ptr<agent::Library> load_faulty(agent::Device& device, const agent::Setup& setup);

}  // namespace convwatch::test
