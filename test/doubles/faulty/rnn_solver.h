#pragma once

#include "agent/worker/library/library.h"

namespace convwatch::test {

// One solver, 0, which computes recurrent layers a sequence at a time and rounds nearly every result to the
// problem's type. The variable FAULTY_RNN_FAULT plants a fault in it:
//   drops_bias_terms      where lengths vary, 3 of every 10 loads of the bias reduction give 0
//   overwrites_gradients  it claims to add to the parameters' gradients, but does not
//   tf32_products         in strict fp32
//   forgets_cell_state    the backward pass ignores dcy
//   reverses_padding      the reverse direction of a short sequence begins from zeros, not from hx
std::unique_ptr<agent::Solvers> rnn_solvers(std::string_view key);

}  // namespace convwatch::test
