#pragma once

#include <cstdint>
#include <string_view>

#include "agent/worker/ops/rnn/noisy.h"
#include "agent/worker/verify/element.h"
#include "protocol/ops/rnn/problem.h"

// The inputs, and the errors that a healthy solver makes on them. docs/rnn.md derives the numbers.
namespace convwatch::agent::rnn {

// An element may be this many deviations of its rounding error from the reference.
inline constexpr double kDeviations = 10;

// An output with a gross relative L2 error may not have many elements past a closer limit either.
inline constexpr double kGrossError = 1.0 / 16;
inline constexpr double kCloseDeviations = 3;

// Both limits widen by this factor, for the errors that a deep stack hands on with one sign over many steps.
double widening(const RnnProblem& problem);

// The values of an input, or those that a parameter's gradient starts from. They are alike in every
// direction.
Fill fill_of(const RnnProblem& problem, std::string_view operand, std::uint64_t seed);

Rounding rounding_of(DataType type);

// Product::summing, for a sum of `depth` products whose `parts` may be added up in the type itself.
double summing_deviation(DataType type, std::int64_t depth, std::int64_t parts);

}  // namespace convwatch::agent::rnn
