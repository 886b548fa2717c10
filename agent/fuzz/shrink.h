#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "protocol/input_error.h"

namespace convwatch::agent {

enum class Trial { fails, does_not_fail, give_up };

using ShrinkTrial = std::function<Trial(const std::string& key)>;

// The key of the simplest problem that still fails, found by changing one thing at a time. Only valid
// problems that take no more work than `key` are tried, each once.
std::string shrink_conv(const std::string& key, const ShrinkTrial& attempt);
std::string shrink_rnn(const std::string& key, const ShrinkTrial& attempt);

// The rest is what those two are made of.

// One way to make a problem simpler: its outcomes, the boldest first.
template <class Problem>
using ShrinkMove = std::function<std::vector<Problem>(const Problem&)>;

// Steps that are powers of two keep a size's alignment, on which the solver or the bug may depend, and find a
// threshold by bisection.
template <class Problem, class Get, class Set>
ShrinkMove<Problem> reduce(std::int64_t least, Get get, Set set) {
  return [=](const Problem& problem) {
    const std::int64_t value = get(problem);
    std::vector<Problem> outcomes;
    if (value <= least) return outcomes;
    set(outcomes.emplace_back(problem), least);
    for (auto step = std::bit_floor<std::uint64_t>(value - least); step > 0; step /= 2)
      set(outcomes.emplace_back(problem), value - static_cast<std::int64_t>(step));
    return outcomes;
  };
}

template <class Problem>
bool is_valid(const Problem& problem) {
  try {
    validate(problem);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

template <class Problem>
std::string shrink_by(const std::vector<ShrinkMove<Problem>>& moves, const Problem& problem,
                      const ShrinkTrial& attempt) {
  Problem best = problem;
  std::set<std::string> tried{to_key(problem)};
  // Tries one move's outcomes until one fails.
  const auto apply = [&](const ShrinkMove<Problem>& move) {
    for (const Problem& outcome : move(best)) {
      if (!is_valid(outcome) || outcome.flops() > problem.flops() || !tried.insert(to_key(outcome)).second)
        continue;
      const Trial trial = attempt(to_key(outcome));
      if (trial == Trial::fails) best = outcome;
      if (trial != Trial::does_not_fail) return trial;
    }
    return Trial::does_not_fail;
  };

  for (bool progressed = true; std::exchange(progressed, false);) {
    for (const ShrinkMove<Problem>& move : moves) {
      const Trial trial = apply(move);
      if (trial == Trial::give_up) return to_key(best);
      progressed = progressed || trial == Trial::fails;
    }
  }
  return to_key(best);
}

}  // namespace convwatch::agent
