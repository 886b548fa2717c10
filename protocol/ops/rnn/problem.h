#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/ops/terms.h"

namespace convwatch {

// relu and tanh are the plain cells. The GRU applies its reset gate after the recurrent product and bias.
enum class RnnCell { relu, tanh, lstm, gru };

// How the lengths of a batch's sequences are named. In `skewed` most are short, as sentences are.
enum class LengthRule { equal, listed, uniform, skewed };

constexpr auto names_of(RnnCell) {
  return std::array{"relu", "tanh", "lstm", "gru"};
}
constexpr auto names_of(LengthRule) {
  return std::array{"equal", "listed", "uniform", "skewed"};
}

// The longest sequence always has the problem's `steps`. Members that the rule does not use stay as here.
struct SequenceLengths {
  LengthRule rule = LengthRule::equal;
  std::vector<std::int64_t> listed;  // one for each sequence, longest first, not all equal
  std::int64_t shortest = 0;         // of drawn lengths; one sequence has it, and it is below `steps`
  std::int64_t seed = 0;

  bool operator==(const SequenceLengths&) const = default;
};

// A stack of recurrent layers in training, on packed sequences, without dropout or projection.
struct RnnProblem {
  Direction direction = Direction::fwd;
  DataType dtype = DataType::fp32;
  RnnCell cell = RnnCell::lstm;
  std::int64_t batch = 1;
  std::int64_t steps = 1;
  std::int64_t input = 1;
  std::int64_t hidden = 1;
  std::int64_t layers = 1;
  bool bidirectional = false;
  bool bias = true;
  SequenceLengths lengths;

  bool operator==(const RnnProblem&) const = default;

  std::int64_t gates() const;
  std::int64_t ways() const { return bidirectional ? 2 : 1; }
  std::int64_t input_of(std::int64_t layer) const { return layer == 0 ? input : ways() * hidden; }
  bool lengths_vary() const { return lengths.rule != LengthRule::equal; }

  // The rest needs a problem that passes validate(); none of it overflows then.
  std::vector<std::int64_t> sequence_lengths() const;  // `batch` of them, longest first
  std::vector<std::int64_t> step_batches() const;      // `steps` of them: the sequences that have each step
  std::int64_t rows() const;                           // of packed data: the sum of the lengths
  std::int64_t matrix_elements() const;                // of all layers
  std::int64_t largest_tensor_bytes() const;           // with the parameters as one tensor
  double flops() const;                                // of the matrix products
};

// Throws InputError with the cause unless the problem exists and its key is short enough for a run document.
void validate(const RnnProblem& problem);

// Sets the batch, the steps and the lengths from one length for each sequence, in any order.
// A list too long for a key fails validate(); draw_lengths() can then stand in for it.
void list_lengths(RnnProblem& problem, std::vector<std::int64_t> lengths);

// Sets lengths from `shortest` to the problem's steps; equal ones if its batch and steps leave no choice.
void draw_lengths(RnnProblem& problem, LengthRule rule, std::int64_t shortest, std::int64_t seed);

// Sets the batch, and keeps the distribution of the lengths.
void set_batch(RnnProblem& problem, std::int64_t batch);

// The canonical key, such as rnn-wgrad-fp32-lstm-n6-t10-i4-h4-l2-d2-b1. Lengths that vary add a field:
// -uniform3s7 or -skewed3s7 (the shortest, and the seed), or -listed10_7_4x3_1 (4x3 is three of length 4).
std::string to_key(const RnnProblem& problem);

// Accepts only the canonical key of a valid problem. Throws InputError.
RnnProblem parse_rnn_key(std::string_view key);

}  // namespace convwatch
