#pragma once

#include "agent/worker/ops/rnn/noisy.h"
#include "agent/worker/verify/tally.h"

// The pieces of work that the reference is made of. Host and GPU share this file: all but Product are a
// function of one index, below `elements`, which a device calls in any order.
namespace convwatch::agent::rnn {

// An input's element as its format holds it.
CONVWATCH_PORTABLE float stored_value(const Fill& fill, std::int64_t index) {
  const float value = fill.value(index);
  if (fill.format == Format::fp16) return from_fp16(to_fp16(value));
  return fill.format == Format::bf16 ? from_bf16(to_bf16(value)) : value;
}

// Fills a packed matrix with an input's values.
struct Drawing {
  std::int64_t elements;
  Matrix to;
  Fill fill;

  CONVWATCH_PORTABLE void operator()(std::int64_t index) const {
    to.set(0, index, {stored_value(fill, index)});
  }
};

// c = a b, or c += a b. A device sums a_ik b_kj for the value, and for the variance
// left_variance(a_ik) b_kj^2 + a_ik^2 variance(b_kj); it hands both sums to finish().
struct Product {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Matrix a;
  Matrix b;
  Matrix c;
  bool adds;
  double summing;  // the deviation that summing adds, relative to the size of the partial sums
  double least;    // and whatever their size

  CONVWATCH_PORTABLE float left_variance(Noisy x) const {
    return static_cast<float>(x.variance + squared(summing * x.value));
  }

  CONVWATCH_PORTABLE void finish(std::int64_t row, std::int64_t column, Noisy sum) const {
    if (adds) sum = sum + c.get(row, column);
    c.set(row, column, {sum.value, sum.variance + squared(summing * sum.value) + squared(least)});
  }
};

enum class Cell { relu, tanh, lstm, gru };

// One step of one layer in one direction. The matrices have a row for each sequence that has the step.
struct Step {
  std::int64_t elements;  // rows times `hidden`
  std::int64_t hidden;
  Cell cell;
  Rounding r;
  Matrix gates;  // the input's product; forward leaves the gates in it, and backward their gradients
  Matrix extra;  // what forward keeps besides: the LSTM's c, or the recurrent part of the GRU's candidate
  Matrix h;      // the running states, or going backward their gradients
  Matrix c;
};

struct ForwardStep : Step {
  Matrix recurrent;  // h's product
  Matrix input_bias;
  Matrix recurrent_bias;
  Matrix y;

  CONVWATCH_PORTABLE void operator()(std::int64_t index) const {
    const std::int64_t n = index / hidden;
    const std::int64_t j = index % hidden;
    const Noisy out = cell == Cell::lstm ? lstm(n, j) : cell == Cell::gru ? gru(n, j) : plain(n, j);
    h.set(n, j, out);
    y.set(n, j, out);
  }

 private:
  CONVWATCH_PORTABLE Noisy from_input(std::int64_t n, std::int64_t k) const {
    return r.stored(gates.get(n, k) + input_bias.get(0, k));
  }
  CONVWATCH_PORTABLE Noisy from_state(std::int64_t n, std::int64_t k) const {
    return r.stored(recurrent.get(n, k) + recurrent_bias.get(0, k));
  }
  CONVWATCH_PORTABLE Noisy sum(std::int64_t n, std::int64_t k) const {
    return from_input(n, k) + from_state(n, k);
  }
  CONVWATCH_PORTABLE Noisy keep(std::int64_t n, std::int64_t k, Noisy gate) const {
    gates.set(n, k, gate);
    return gate;
  }

  CONVWATCH_PORTABLE Noisy plain(std::int64_t n, std::int64_t j) const {
    if (cell == Cell::tanh) return keep(n, j, r.hyperbolic_tangent(sum(n, j)));
    const Noisy x = keep(n, j, r.stored(sum(n, j)));
    if (x.value > 0) return x;
    return {0, squared(x.value) < 100 * x.variance ? x.variance : squared(r.least)};
  }

  CONVWATCH_PORTABLE Noisy lstm(std::int64_t n, std::int64_t j) const {
    const Noisy i = keep(n, j, r.sigmoid(sum(n, j)));
    const Noisy f = keep(n, hidden + j, r.sigmoid(sum(n, hidden + j)));
    const Noisy g = keep(n, 2 * hidden + j, r.hyperbolic_tangent(sum(n, 2 * hidden + j)));
    const Noisy o = keep(n, 3 * hidden + j, r.sigmoid(sum(n, 3 * hidden + j)));
    const Noisy state = r.stored(r.stored(f * c.get(n, j)) + r.stored(i * g));
    c.set(n, j, state);
    extra.set(n, j, state);
    return r.stored(o * r.hyperbolic_tangent(state));
  }

  CONVWATCH_PORTABLE Noisy gru(std::int64_t n, std::int64_t j) const {
    const Noisy reset = keep(n, j, r.sigmoid(sum(n, j)));
    const Noisy update = keep(n, hidden + j, r.sigmoid(sum(n, hidden + j)));
    const std::int64_t k = 2 * hidden + j;
    const Noisy recurred = from_state(n, k);
    extra.set(n, j, recurred);
    const Noisy candidate = keep(n, k, r.hyperbolic_tangent(from_input(n, k) + r.stored(reset * recurred)));
    return r.stored(r.stored((Noisy{1} - update) * candidate) + r.stored(update * h.get(n, j)));
  }
};

// A state as it was before a step.
struct Earlier {
  std::int64_t continued;  // the sequences that had the step before; the others begin here
  Matrix before;
  Matrix initial;

  CONVWATCH_PORTABLE Noisy get(std::int64_t n, std::int64_t j) const {
    return (n < continued ? before : initial).get(n, j);
  }
};

// Leaves in h the part of its gradient that does not pass through the recurrent matrix.
struct BackwardStep : Step {
  Matrix dy;
  Earlier earlier_h;
  Earlier earlier_c;
  Matrix recurrent_gradient;  // of h's product. It is `gates` itself, except in a GRU
  Matrix recurrent_input;     // gets earlier_h, packed

  CONVWATCH_PORTABLE void operator()(std::int64_t index) const {
    const std::int64_t n = index / hidden;
    const std::int64_t j = index % hidden;
    const Noisy dh = r.stored(dy.get(n, j) + h.get(n, j));
    recurrent_input.set(n, j, earlier_h.get(n, j));
    if (cell == Cell::gru) return gru(n, j, dh);
    h.set(n, j, {});
    if (cell == Cell::lstm) return lstm(n, j, dh);
    const Noisy kept = gates.get(n, j);
    gates.set(n, j, cell == Cell::tanh ? r.stored(dh * r.tanh_slope(kept)) : through_relu(kept, dh));
  }

 private:
  // Where rounding may put x on the other side of zero, the whole gradient is in doubt.
  CONVWATCH_PORTABLE Noisy through_relu(Noisy x, Noisy dh) const {
    const double deviations = fabs(x.value) / sqrt(x.variance);
    const double value = x.value > 0 ? dh.value : 0;
    if (deviations < 8) return {value, dh.variance + squared(2 * dh.value / fmax(deviations, 2.5))};
    return {value, x.value > 0 ? dh.variance : squared(r.least)};
  }

  CONVWATCH_PORTABLE void lstm(std::int64_t n, std::int64_t j, Noisy dh) const {
    const Noisy i = gates.get(n, j);
    const Noisy f = gates.get(n, hidden + j);
    const Noisy g = gates.get(n, 2 * hidden + j);
    const Noisy o = gates.get(n, 3 * hidden + j);
    const Noisy squashed = r.hyperbolic_tangent(extra.get(n, j));
    const Noisy dc = r.stored(c.get(n, j) + r.stored(dh * o * r.tanh_slope(squashed)));
    c.set(n, j, r.stored(dc * f));
    gates.set(n, j, r.stored(dc * g * r.sigmoid_slope(i)));
    gates.set(n, hidden + j, r.stored(dc * earlier_c.get(n, j) * r.sigmoid_slope(f)));
    gates.set(n, 2 * hidden + j, r.stored(dc * i * r.tanh_slope(g)));
    gates.set(n, 3 * hidden + j, r.stored(dh * squashed * r.sigmoid_slope(o)));
  }

  CONVWATCH_PORTABLE void gru(std::int64_t n, std::int64_t j, Noisy dh) const {
    const Noisy reset = gates.get(n, j);
    const Noisy update = gates.get(n, hidden + j);
    const Noisy candidate = gates.get(n, 2 * hidden + j);
    const Noisy dcandidate = r.stored(dh * (Noisy{1} - update) * r.tanh_slope(candidate));
    const Noisy dreset = r.stored(dcandidate * extra.get(n, j) * r.sigmoid_slope(reset));
    const Noisy change = r.stored(earlier_h.get(n, j)) - candidate;
    const Noisy dupdate = r.stored(dh * change * r.sigmoid_slope(update));
    h.set(n, j, r.stored(dh * update));
    gates.set(n, j, dreset);
    gates.set(n, hidden + j, dupdate);
    gates.set(n, 2 * hidden + j, dcandidate);
    recurrent_gradient.set(n, j, dreset);
    recurrent_gradient.set(n, hidden + j, dupdate);
    recurrent_gradient.set(n, 2 * hidden + j, r.stored(dcandidate * reset));
  }
};

// Holds an output against its reference, a packed matrix.
struct Comparison {
  std::int64_t elements;
  const void* output;
  Matrix reference;
  double deviations;  // an element's limit
  Fill start;         // what the solver added its result to, if only zeros; in the output's format
  double summing;     // as in Product, for the share of `start` in the partial sums

  CONVWATCH_PORTABLE void operator()(std::int64_t index, Tally& tally) const {
    const float found = load_output(output, start.format, index);
    const float first = stored_value(start, index);
    const Noisy expected = reference.get(0, index);
    tally.scan(index, found);
    tally.compare(index, found - first, expected.value, Tolerance{},
                  deviations * sqrt(expected.variance + squared(summing * first)));
  }
};

}  // namespace convwatch::agent::rnn
