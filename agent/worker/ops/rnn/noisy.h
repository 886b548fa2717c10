#pragma once

#include <cmath>
#include <cstdint>

#include "protocol/random_word.h"

// The reference computes each value together with the variance of the rounding error that a healthy solver
// has in it, taking errors as independent. docs/rnn.md derives the numbers. Host and GPU share this file.
namespace convwatch::agent::rnn {

struct Noisy {
  double value = 0;
  double variance = 0;
};

CONVWATCH_PORTABLE double squared(double x) {
  return x * x;
}

CONVWATCH_PORTABLE Noisy operator+(Noisy a, Noisy b) {
  return {a.value + b.value, a.variance + b.variance};
}

CONVWATCH_PORTABLE Noisy operator-(Noisy a, Noisy b) {
  return {a.value - b.value, a.variance + b.variance};
}

CONVWATCH_PORTABLE Noisy operator*(Noisy a, Noisy b) {
  return {a.value * b.value, a.variance * (squared(b.value) + b.variance) + squared(a.value) * b.variance};
}

// The errors that a solver adds in one type.
struct Rounding {
  double unit = 0;   // the largest relative error of storing a value
  double least = 0;  // the deviation of storing one near zero

  CONVWATCH_PORTABLE Noisy stored(Noisy x) const {
    return {x.value, x.variance + squared(unit / 2 * x.value) + squared(least)};
  }

  CONVWATCH_PORTABLE Noisy sigmoid(Noisy x) const {
    const double y = 1 / (1 + exp(-x.value));
    return activated(y, y * (1 - y), x);
  }

  CONVWATCH_PORTABLE Noisy hyperbolic_tangent(Noisy x) const {
    const double y = tanh(x.value);
    return activated(y, 1 - y * y, x);
  }

  // The derivatives, from the functions' stored results.
  CONVWATCH_PORTABLE Noisy sigmoid_slope(Noisy y) const { return y * stored(Noisy{1} - y); }
  CONVWATCH_PORTABLE Noisy tanh_slope(Noisy y) const {
    return stored({1 - squared(y.value), squared(2 * y.value) * y.variance});
  }

 private:
  // Fast activations are approximations, with an absolute error that is far above fp32's rounding.
  CONVWATCH_PORTABLE Noisy activated(double y, double slope, Noisy x) const {
    return stored({y, squared(slope) * stored(x).variance + squared(0x1p-18)});
  }
};

// A view of noisy values in device memory. One without values reads as zeros; one without variances is exact.
struct Matrix {
  double* values = nullptr;
  float* variances = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;

  CONVWATCH_PORTABLE Noisy get(std::int64_t row, std::int64_t column) const {
    if (values == nullptr) return {};
    const std::int64_t at = offset(row, column);
    return {values[at], variances != nullptr ? variances[at] : 0.0f};
  }

  CONVWATCH_PORTABLE void set(std::int64_t row, std::int64_t column, Noisy x) const {
    const std::int64_t at = offset(row, column);
    values[at] = x.value;
    if (variances != nullptr) variances[at] = static_cast<float>(x.variance);
  }

  // The part that begins at this element.
  CONVWATCH_PORTABLE Matrix from(std::int64_t row, std::int64_t column = 0) const {
    const std::int64_t at = offset(row, column);
    return {values != nullptr ? values + at : nullptr, variances != nullptr ? variances + at : nullptr,
            row_stride, column_stride};
  }

  CONVWATCH_PORTABLE Matrix transposed() const { return {values, variances, column_stride, row_stride}; }

 private:
  CONVWATCH_PORTABLE std::int64_t offset(std::int64_t row, std::int64_t column) const {
    return row * row_stride + column * column_stride;
  }
};

}  // namespace convwatch::agent::rnn
