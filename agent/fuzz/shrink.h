#pragma once

#include <functional>

#include "protocol/ops/conv/problem.h"

namespace convwatch::agent {

enum class Trial { fails, does_not_fail, give_up };

// The simplest problem that still fails, found by changing one thing at a time. Only valid problems that take
// no more work than `problem` are tried, each once.
ConvProblem shrink(const ConvProblem& problem, const std::function<Trial(const ConvProblem&)>& attempt);

}  // namespace convwatch::agent
