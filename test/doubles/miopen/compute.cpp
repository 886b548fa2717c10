#include "test/doubles/miopen/compute.h"

#include <bit>

namespace miopen_double {
namespace {

// To nearest, ties to even.
float round_mantissa(float value, int dropped_bits) {
  auto bits = std::bit_cast<std::uint32_t>(value);
  bits += (1U << (dropped_bits - 1)) - 1 + ((bits >> dropped_bits) & 1U);
  return std::bit_cast<float>(bits >> dropped_bits << dropped_bits);
}

float load_element(const void* data, int type, std::size_t index, bool tf32) {
  if (type == kHalf) return static_cast<float>(static_cast<const _Float16*>(data)[index]);
  if (type == kBfloat16) {
    return std::bit_cast<float>(std::uint32_t{static_cast<const std::uint16_t*>(data)[index]} << 16);
  }
  const float value = static_cast<const float*>(data)[index];
  return tf32 ? round_mantissa(value, 13) : value;
}

// Element offsets that meet in one product.
struct Term {
  std::int64_t x = 0, w = 0, y = 0;
};

// The spatial part of every product that does not fall in the padding.
std::vector<Term> spatial_terms(const Problem& problem) {
  const auto& [direction, x, w, y, geometry] = problem;
  std::vector<Term> terms{Term{}};
  for (int i = 0; i < 3; ++i) {
    const int axis = 2 + i;
    std::vector<Term> deeper;
    for (std::int64_t out = 0; out < y.lengths[axis]; ++out) {
      for (std::int64_t tap = 0; tap < w.lengths[axis]; ++tap) {
        const std::int64_t in = out * geometry.strides[i] + tap * geometry.dilations[i] - geometry.pads[i];
        if (in < 0 || in >= x.lengths[axis]) continue;
        for (const Term& term : terms) {
          deeper.push_back({term.x + in * x.strides[axis], term.w + tap * w.strides[axis],
                            term.y + out * y.strides[axis]});
        }
      }
    }
    terms = std::move(deeper);
  }
  return terms;
}

template <class Visit>
void for_each_term(const Problem& problem, Visit visit) {
  const auto& [direction, x, w, y, geometry] = problem;
  const std::vector<Term> terms = spatial_terms(problem);
  for (std::int64_t n = 0; n < x.lengths[0]; ++n) {
    for (std::int64_t k = 0; k < w.lengths[0]; ++k) {
      const std::int64_t first_channel = k / (w.lengths[0] / geometry.groups) * w.lengths[1];
      for (std::int64_t c = 0; c < w.lengths[1]; ++c) {
        const Term base{n * x.strides[0] + (first_channel + c) * x.strides[1],
                        k * w.strides[0] + c * w.strides[1], n * y.strides[0] + k * y.strides[1]};
        for (const Term& term : terms) visit(Term{base.x + term.x, base.w + term.w, base.y + term.y});
      }
    }
  }
}

struct Operand {
  const Shape& shape;
  const void* data;
  std::int64_t Term::*offset;
};

void contract(const Problem& problem, const Operand& a, const Operand& b, const Operand& out,
              int kept_tenths) {
  const std::vector<double> left =
      load_values(a.data, a.shape.type, a.shape.elements(), problem.geometry.tf32);
  const std::vector<double> right =
      load_values(b.data, b.shape.type, b.shape.elements(), problem.geometry.tf32);
  std::vector<double> sums(out.shape.elements());
  std::vector<unsigned> terms_seen(sums.size());
  for_each_term(problem, [&](const Term& term) {
    const std::int64_t at = term.*out.offset;
    if (kept_tenths < 10 && static_cast<int>(terms_seen[at]++ % 10) >= kept_tenths) return;
    sums[at] += left[term.*a.offset] * right[term.*b.offset];
  });
  store_values(sums, out.shape.type, const_cast<void*>(out.data));
}

}  // namespace

std::vector<double> load_values(const void* data, int type, std::size_t elements, bool tf32) {
  std::vector<double> values(elements);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = load_element(data, type, i, tf32);
  return values;
}

void store_values(const std::vector<double>& values, int type, void* data) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<float>(values[i]);
    if (type == kHalf) {
      static_cast<_Float16*>(data)[i] = static_cast<_Float16>(value);
    } else if (type == kBfloat16) {
      static_cast<std::uint16_t*>(data)[i] = std::bit_cast<std::uint32_t>(round_mantissa(value, 16)) >> 16;
    } else {
      static_cast<float*>(data)[i] = value;
    }
  }
}

void compute(const Problem& problem, const Buffers& buffers, int kept_tenths) {
  const Operand x{problem.x, buffers.x, &Term::x};
  const Operand w{problem.w, buffers.w, &Term::w};
  const Operand y{problem.y, buffers.y, &Term::y};
  if (problem.direction == kForward) contract(problem, x, w, y, kept_tenths);
  if (problem.direction == kBackwardData) contract(problem, y, w, x, kept_tenths);
  if (problem.direction == kBackwardWeights) contract(problem, y, x, w, kept_tenths);
}

}  // namespace miopen_double
