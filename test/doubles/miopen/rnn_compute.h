#pragma once

#include <vector>

#include "test/doubles/miopen/rnn_layout.h"

namespace miopen_double {

using Values = std::vector<double>;

// Packed data with the states that go with it: x, hx and cx, or y, hy and cy; or their gradients.
struct RnnEnd {
  Values data, h, c;
};

struct RnnResults {
  RnnEnd y, dx;
  Values dw;
};

// All three passes, in MIOpen's order of gates; forward alone without `dy`. `batches` has one for each step.
RnnResults compute_rnn(const RnnLayout& layout, const std::vector<std::size_t>& batches, const Values& w,
                       const RnnEnd& x, const RnnEnd* dy);

}  // namespace miopen_double
