#include <algorithm>

#include "agent/fuzz/shrink.h"
#include "protocol/ops/rnn/problem.h"

namespace convwatch::agent {
namespace {

using Move = ShrinkMove<RnnProblem>;

// So few that each can be tried without.
constexpr std::int64_t kFewSequences = 16;

Move reduce_size(std::int64_t RnnProblem::*size) {
  return reduce<RnnProblem>(
      1, [=](const RnnProblem& p) { return p.*size; },
      [=](RnnProblem& p, std::int64_t value) { p.*size = value; });
}

Move turn_off(bool RnnProblem::*feature) {
  return [=](const RnnProblem& p) {
    std::vector simpler{p};
    simpler.front().*feature = false;
    return simpler;
  };
}

// Lengths that vary go on varying, as far as they can.
void set_steps(RnnProblem& p, std::int64_t steps) {
  if (p.lengths.rule == LengthRule::listed) {
    std::vector<std::int64_t> lengths = p.lengths.listed;
    for (std::int64_t& length : lengths) length = std::max<std::int64_t>(length * steps / p.steps, 1);
    return list_lengths(p, std::move(lengths));
  }
  const std::int64_t shortest = std::max<std::int64_t>(p.lengths.shortest * steps / p.steps, 1);
  p.steps = steps;
  draw_lengths(p, p.lengths.rule, shortest, p.lengths.seed);
}

// The same lengths as a list, which a person can read, and then that list without each of its entries.
std::vector<RnnProblem> with_fewer_sequences(const RnnProblem& p) {
  if (!p.lengths_vary() || p.batch > kFewSequences) return {};
  const std::vector<std::int64_t> lengths = p.sequence_lengths();
  std::vector outcomes{p};
  list_lengths(outcomes.back(), lengths);
  for (std::int64_t i = 0; i < p.batch; ++i) {
    std::vector<std::int64_t> fewer = lengths;
    fewer.erase(fewer.begin() + i);
    list_lengths(outcomes.emplace_back(p), std::move(fewer));
  }
  return outcomes;
}

// Of the same number of rows or fewer, so that it is no more work.
std::vector<RnnProblem> with_equal_lengths(RnnProblem p) {
  p.steps = p.rows() / p.batch;
  p.lengths = {};
  return {p};
}

std::vector<Move> all_moves() {
  return {reduce_size(&RnnProblem::layers), turn_off(&RnnProblem::bidirectional), with_equal_lengths,
          reduce<RnnProblem>(
              1, [](const RnnProblem& p) { return p.batch; }, set_batch),
          reduce<RnnProblem>(
              1, [](const RnnProblem& p) { return p.steps; }, set_steps),
          // Together, for solvers that take only an input as wide as the state.
          reduce<RnnProblem>(
              1, [](const RnnProblem& p) { return p.hidden; },
              [](RnnProblem& p, std::int64_t size) { p.input = std::min(p.input, p.hidden = size); }),
          reduce_size(&RnnProblem::hidden), reduce_size(&RnnProblem::input), turn_off(&RnnProblem::bias),
          with_fewer_sequences};
}

}  // namespace

std::string shrink_rnn(const std::string& key, const ShrinkTrial& attempt) {
  return shrink_by(all_moves(), parse_rnn_key(key), attempt);
}

}  // namespace convwatch::agent
