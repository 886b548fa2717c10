#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "agent/fuzz/generator.h"
#include "protocol/ops/conv/depth.h"

namespace convwatch::agent {
namespace {

constexpr int kAttempts = 2000;
constexpr int kAttemptsAtExtreme = 100;

// In a deeper sum of uniform inputs, the tolerance of a 16-bit type is worth several whole terms.
constexpr std::int64_t kDeepestUniform = 1 << 14;

enum class Kind {
  ordinary,
  deep,     // a long reduction
  deepest,  // past 2^27 terms
  huge      // a tensor just past 2^31 or 2^32 bytes or elements
};

Kind draw_kind(Dice& dice) {
  const std::int64_t roll = dice.below(16);
  return roll == 0 ? Kind::deepest : roll == 1 ? Kind::huge : roll < 4 ? Kind::deep : Kind::ordinary;
}

void draw_axis(Dice& dice, ConvProblem& p, int axis, int bits) {
  p.filter[axis] = dice.pick(std::array{1, 1, 1, 2, 3, 3, 3, 3, 4, 5, 7, 11});
  p.stride[axis] = dice.pick(std::array{1, 1, 1, 1, 2, 2, 3, 4});
  p.dilation[axis] = p.filter[axis] > 1 ? dice.pick(std::array{1, 1, 1, 1, 1, 2, 3, 6}) : 1;
  const std::int64_t reach = (p.filter[axis] - 1) * p.dilation[axis] + 1;
  p.padding[axis] = dice.one_in(2) ? (reach - 1) / 2 : dice.below(reach);
  p.input[axis] = std::max<std::int64_t>(reach - 2 * p.padding[axis], 1) + dice.scale(bits) - 1;
}

// `restraint` takes that many bits off every size.
void draw_shape(Dice& dice, ConvProblem& p, int restraint) {
  const int rank = p.spatial_rank();
  p.n = dice.scale(9 - restraint);
  p.groups = dice.one_in(4) ? dice.scale(8 - restraint) : 1;
  const bool depthwise = p.groups > 1 && dice.one_in(2);
  const int channel_bits = std::max((p.groups > 1 ? 7 : 11) - restraint, 0);
  p.c = p.groups * (depthwise ? 1 : dice.width(channel_bits));
  p.k = p.groups * (depthwise ? dice.pick(std::array{1, 1, 1, 2}) : dice.width(channel_bits));
  for (int axis = 3 - rank; axis < 3; ++axis) draw_axis(dice, p, axis, (rank == 3 ? 7 : 10) - restraint);
  // Many solvers take only square filters, strides and paddings.
  if (dice.one_in(2)) {
    for (Extent* extent : {&p.input, &p.filter, &p.stride, &p.dilation, &p.padding}) {
      std::fill(extent->end() - rank, extent->end(), extent->back());
    }
  }
}

// The transposed problem whose ordinary twin has p's shape, so it exists as p does.
void transpose(ConvProblem& p) {
  const Extent output = p.output();
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t reach = (p.filter[axis] - 1) * p.dilation[axis] + 1;
    p.output_padding[axis] = (p.input[axis] + 2 * p.padding[axis] - reach) % p.stride[axis];
  }
  p.input = output;
  p.transposed = true;
}

void deepen(ConvProblem& p, std::int64_t depth) {
  std::int64_t& summed = p.direction == Direction::fwd ? p.c : p.direction == Direction::dgrad ? p.k : p.n;
  summed *= depth / max_depth(p) + 1;
}

void enlarge(Dice& dice, ConvProblem& p) {
  const std::int64_t limit = std::int64_t{1} << (31 + dice.below(2));
  const std::int64_t elements = dice.one_in(2) ? limit : limit / element_bytes(p.dtype);
  p.n = elements / (std::max(p.x_elements(), p.y_elements()) / p.n) + 1 + dice.below(2);
}

bool fits(const ConvProblem& p, const FuzzSpace& space) {
  try {
    validate(p);
  } catch (const InputError&) {
    return false;
  }
  const std::int64_t elements = p.x_elements() + p.w_elements() + p.y_elements();
  return p.flops() <= space.max_flops && elements * element_bytes(p.dtype) <= space.max_bytes;
}

// Whatever does not fit gives way, attempt by attempt, to a milder kind and then to smaller sizes.
std::optional<ConvProblem> try_shape(Dice& dice, ConvProblem p, Kind kind, int attempt,
                                     const FuzzSpace& space) {
  if (attempt >= kAttemptsAtExtreme) kind = kind == Kind::deepest ? Kind::deep : Kind::ordinary;
  if (attempt >= 2 * kAttemptsAtExtreme) kind = Kind::ordinary;
  const int restraint = kind == Kind::ordinary ? attempt / kAttemptsAtExtreme : kind == Kind::huge ? 1 : 7;
  draw_shape(dice, p, restraint);
  if (!fits(p, space)) return std::nullopt;
  if (kind == Kind::deep) deepen(p, (std::int64_t{1} << 12) * dice.scale(14));
  if (kind == Kind::deepest) deepen(p, (std::int64_t{1} << 27) + dice.scale(26));
  if (kind == Kind::huge) enlarge(dice, p);
  if (kind == Kind::ordinary && dice.one_in(8)) transpose(p);
  return fits(p, space) ? std::optional(p) : std::nullopt;
}

}  // namespace

FuzzCase draw_conv_case(Dice& dice, Direction direction, DataType type, const FuzzSpace& space) {
  // All but the shape is drawn first, so that the limits, which reject some shapes, cannot skew it.
  ConvProblem blank{.direction = direction, .dtype = type};
  const int rank = dice.one_in(4) ? 3 : 2;
  blank.layout = make_layout(rank, dice.one_in(2));
  const Kind kind = draw_kind(dice);
  const auto seed = static_cast<std::uint64_t>(1 + dice.below(1'000'000));

  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (const auto problem = try_shape(dice, blank, kind, attempt, space)) {
      const bool drowns = max_depth(*problem) > kDeepestUniform;
      return {to_key(*problem), seed, drowns ? Inputs::sparse : Inputs::uniform};
    }
  }
  throw InputError(fmt::format("no convolution fits the limits of {:g} flops and {} bytes", space.max_flops,
                               space.max_bytes));
}

}  // namespace convwatch::agent
