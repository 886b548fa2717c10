#include <fmt/format.h>

#include "agent/fuzz/generator.h"
#include "protocol/ops/rnn/problem.h"

namespace convwatch::agent {
namespace {

constexpr int kAttempts = 1000;
constexpr int kAttemptsAtSize = 50;
constexpr std::int64_t kMostListed = 16;

// `restraint` takes that many bits off every size.
void draw_sizes(Dice& dice, RnnProblem& p, LengthRule rule, int restraint) {
  const auto bits = [&](int most) { return std::max(most - restraint, 0); };
  const std::int64_t varying = rule == LengthRule::equal ? 0 : 1;
  p.batch = varying + dice.width(bits(8));
  p.steps = varying + dice.scale(bits(8));
  p.hidden = dice.width(bits(11));
  // Some solvers take only an input as wide as the state.
  p.input = dice.one_in(3) ? p.hidden : dice.width(bits(11));
  if (rule != LengthRule::listed) {
    const std::int64_t shortest = 1 + dice.below(std::max<std::int64_t>(p.steps - 1, 1));
    return draw_lengths(p, rule, shortest, 1 + dice.below(1000));
  }
  // What the distributions seldom give: ties, sequences of one step, and one that outlasts the others.
  std::vector lengths{p.steps};
  const std::int64_t second = dice.one_in(2) ? p.steps : dice.below(p.steps - 1) + 1;
  while (std::ssize(lengths) < std::min(p.batch, kMostListed))
    lengths.push_back(dice.pick(std::array{std::int64_t{1}, lengths.back(), second, 1 + dice.below(second)}));
  list_lengths(p, std::move(lengths));
}

// With what a library keeps between the passes, which is most of it: some six values for each state.
bool fits(const RnnProblem& p, const FuzzSpace& space) {
  const std::int64_t elements =
      2 * (p.rows() * (p.input + 6 * p.layers * p.ways() * p.hidden) + p.matrix_elements());
  return p.flops() <= space.max_flops && elements * element_bytes(p.dtype) <= space.max_bytes;
}

}  // namespace

FuzzCase draw_rnn_case(Dice& dice, Direction direction, DataType type, const FuzzSpace& space) {
  using enum RnnCell;
  using enum LengthRule;
  // All but the sizes is drawn first, so that the limits, which reject some sizes, cannot skew it.
  RnnProblem p{.direction = direction,
               .dtype = type,
               .cell = dice.pick(std::array{lstm, lstm, lstm, lstm, gru, gru, tanh, relu}),
               .layers = dice.pick(std::array{1, 1, 1, 2, 2, 3, 4}),
               .bidirectional = dice.one_in(3),
               .bias = !dice.one_in(4)};
  validate(p);
  const LengthRule rule = dice.pick(std::array{equal, equal, equal, listed, uniform, skewed});
  const auto seed = static_cast<std::uint64_t>(1 + dice.below(1'000'000));
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    draw_sizes(dice, p, rule, attempt / kAttemptsAtSize);
    if (fits(p, space)) return {to_key(p), seed};
  }
  throw InputError(fmt::format("no recurrent layer fits the limits of {:g} flops and {} bytes",
                               space.max_flops, space.max_bytes));
}

}  // namespace convwatch::agent
