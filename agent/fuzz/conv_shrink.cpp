#include <algorithm>
#include <utility>
#include <vector>

#include "agent/fuzz/shrink.h"
#include "protocol/ops/conv/problem.h"

namespace convwatch::agent {
namespace {

using Move = ShrinkMove<ConvProblem>;

Move reduce_channels(std::int64_t ConvProblem::*channels) {
  return reduce<ConvProblem>(
      1, [=](const ConvProblem& p) { return p.*channels / p.groups; },
      [=](ConvProblem& p, std::int64_t each) { p.*channels = each * p.groups; });
}

// With `through` past `axis`, the axes between shrink together, for solvers that take only squares.
Move reduce_axes(Extent ConvProblem::*extent, std::int64_t least, int axis, int through) {
  return reduce<ConvProblem>(
      least, [=](const ConvProblem& p) { return (p.*extent)[through]; },
      [=](ConvProblem& p, std::int64_t value) {
        for (int i = axis; i <= through; ++i) (p.*extent)[i] = std::min((p.*extent)[i], value);
      });
}

std::vector<Move> all_moves() {
  std::vector<Move> moves{
      [](const ConvProblem& p) { return std::vector{untransposed(p)}; },
      reduce<ConvProblem>(
          1, [](const ConvProblem& p) { return p.n; }, [](ConvProblem& p, std::int64_t n) { p.n = n; }),
      reduce<ConvProblem>(
          1, [](const ConvProblem& p) { return p.groups; },
          [](ConvProblem& p, std::int64_t groups) {
            p.c = p.c / p.groups * groups;
            p.k = p.k / p.groups * groups;
            p.groups = groups;
          }),
      reduce_channels(&ConvProblem::c), reduce_channels(&ConvProblem::k)};
  using Field = std::pair<Extent ConvProblem::*, std::int64_t>;
  for (const auto& [extent, least] :
       {Field{&ConvProblem::input, 1}, Field{&ConvProblem::filter, 1}, Field{&ConvProblem::dilation, 1},
        Field{&ConvProblem::padding, 0}, Field{&ConvProblem::output_padding, 0},
        Field{&ConvProblem::stride, 1}}) {
    moves.push_back(reduce_axes(extent, least, 0, 2));
    for (int axis = 0; axis < 3; ++axis) moves.push_back(reduce_axes(extent, least, axis, axis));
  }
  // Real data in place of the padding, which then stays only if the failure needs it.
  for (int axis = 0; axis < 3; ++axis) {
    moves.emplace_back([axis](ConvProblem p) {
      p.input[axis] += 2 * std::exchange(p.padding[axis], 0);
      return std::vector{p};
    });
  }
  // Valid only once nothing is left of the depth.
  moves.emplace_back([](ConvProblem p) {
    p.layout = make_layout(2, is_channels_last(p.layout));
    return std::vector{p};
  });
  return moves;
}

}  // namespace

std::string shrink_conv(const std::string& key, const ShrinkTrial& attempt) {
  return shrink_by(all_moves(), parse_conv_key(key), attempt);
}

}  // namespace convwatch::agent
