#include "agent/worker/ops/rnn/tolerance.h"

#include <algorithm>

#include "agent/worker/verify/check.h"

namespace convwatch::agent::rnn {
namespace {

double over_root(double value, std::int64_t count) {
  return value / std::sqrt(static_cast<double>(count));
}

// The weights keep the gates off their flat ends and let an error fade over the steps and the layers, even
// where it keeps its sign. The 8 sees to that in narrow cells, whose few weights do not average out.
double scale_of(const RnnProblem& p, std::string_view operand) {
  if (operand == "weight_ih_l0" || operand == "weight_ih_l0_reverse") return over_root(1.5, p.input);
  if (operand.starts_with("weight_ih"))
    return over_root(p.cell == RnnCell::lstm ? 2.5 : 1.5, p.input_of(1) + 8);
  if (operand.starts_with("weight_hh")) return over_root(1, p.hidden + 8);
  if (operand.starts_with("bias")) return 0.5;
  return operand.starts_with("dweight") || operand.starts_with("dbias") ? 1.0 / 64 : 1;
}

}  // namespace

double widening(const RnnProblem& p) {
  return std::sqrt(std::max(1.0, static_cast<double>(p.layers) / 2));
}

Fill fill_of(const RnnProblem& p, std::string_view operand, std::uint64_t seed) {
  for (const char letter : operand) seed = random_word(seed, letter);
  Fill fill{.format = format_of(p.dtype), .seed = seed, .scale = static_cast<float>(scale_of(p, operand))};
  // With a mean, the terms of a bias gradient lean one way, so that losing a share of them scales it.
  if (operand == "dy") fill.offset = static_cast<float>(std::min(1.0, over_root(4, p.rows())));
  return fill;
}

Rounding rounding_of(DataType type) {
  constexpr double kNegligible = 0x1p-50;  // yet its square is a normal float
  if (type == DataType::fp16) return {0x1p-11, 0x1p-25};
  if (type == DataType::bf16) return {0x1p-8, kNegligible};
  // Matrix cores may truncate to tf32, which errs twice as much as rounding.
  return {type == DataType::tf32 ? 0x1p-10 : 0x1p-24, kNegligible};
}

double summing_deviation(DataType type, std::int64_t depth, std::int64_t parts) {
  const auto terms = static_cast<double>(depth);
  const double unit = rounding_of(type).unit;
  const double added = type == DataType::tf32 ? 1 : static_cast<double>(parts);
  const double storage = unit * std::sqrt(0.25 + 0.18 * (added - 1));
  const double accumulation = 0x1p-25 * std::sqrt(terms);
  const double truncation = type == DataType::fp32 ? 0 : terms * 0x1p-25 / 4;
  return std::min(std::hypot(storage, accumulation, truncation), 1.0 / 32);
}

}  // namespace convwatch::agent::rnn
