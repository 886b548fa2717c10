#pragma once

namespace convwatch::agent {

// How a solver computes, as far as that decides its rounding errors.
enum class Arithmetic {
  direct,
  transformed,     // Winograd or FFT, which amplify rounding
  winograd_13x13,  // a 5x5 weight gradient from 9x9 tiles, summed over the whole batch while transformed
};

}  // namespace convwatch::agent
