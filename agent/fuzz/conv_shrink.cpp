#include "agent/fuzz/conv_shrink.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>
#include <vector>

#include "protocol/ops/conv/problem.h"

namespace convwatch::agent {
namespace {

// Smaller values, the boldest first. Steps that are powers of two keep a size's alignment, on which the
// solver or the bug may depend, and find a threshold by bisection.
std::vector<std::int64_t> smaller(std::int64_t value, std::int64_t least) {
  if (value <= least) return {};
  std::vector<std::int64_t> values{least};
  for (auto step = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(value - least)); step > 0;
       step /= 2) {
    values.push_back(value - step);
  }
  return values;
}

// One way to make a problem simpler: its outcomes, the boldest first.
using Move = std::function<std::vector<ConvProblem>(const ConvProblem&)>;

template <class Get, class Set>
Move reduce(std::int64_t least, Get get, Set set) {
  return [=](const ConvProblem& problem) {
    std::vector<ConvProblem> outcomes;
    for (const std::int64_t value : smaller(get(problem), least)) set(outcomes.emplace_back(problem), value);
    return outcomes;
  };
}

Move reduce_channels(std::int64_t ConvProblem::*channels) {
  return reduce(
      1, [=](const ConvProblem& p) { return p.*channels / p.groups; },
      [=](ConvProblem& p, std::int64_t each) { p.*channels = each * p.groups; });
}

// With `through` past `axis`, the axes between shrink together, for solvers that take only squares.
Move reduce_axes(Extent ConvProblem::*extent, std::int64_t least, int axis, int through) {
  return reduce(
      least, [=](const ConvProblem& p) { return (p.*extent)[through]; },
      [=](ConvProblem& p, std::int64_t value) {
        for (int i = axis; i <= through; ++i) (p.*extent)[i] = std::min((p.*extent)[i], value);
      });
}

std::vector<Move> all_moves() {
  std::vector<Move> moves{
      [](const ConvProblem& p) { return std::vector{untransposed(p)}; },
      reduce(
          1, [](const ConvProblem& p) { return p.n; }, [](ConvProblem& p, std::int64_t n) { p.n = n; }),
      reduce(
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

bool is_valid(const ConvProblem& problem) {
  try {
    validate(problem);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string shrink_conv(const std::string& key, const std::function<Trial(const std::string&)>& attempt) {
  const ConvProblem problem = parse_conv_key(key);
  const std::vector<Move> moves = all_moves();
  ConvProblem best = problem;
  std::set<std::string> tried{key};
  // Tries one move's outcomes until one fails.
  const auto apply = [&](const Move& move) {
    for (const ConvProblem& outcome : move(best)) {
      if (!is_valid(outcome) || outcome.flops() > problem.flops() || !tried.insert(to_key(outcome)).second)
        continue;
      const Trial trial = attempt(to_key(outcome));
      if (trial == Trial::fails) best = outcome;
      if (trial != Trial::does_not_fail) return trial;
    }
    return Trial::does_not_fail;
  };

  for (bool progressed = true; std::exchange(progressed, false);) {
    for (const Move& move : moves) {
      const Trial trial = apply(move);
      if (trial == Trial::give_up) return to_key(best);
      progressed = progressed || trial == Trial::fails;
    }
  }
  return to_key(best);
}

}  // namespace convwatch::agent
