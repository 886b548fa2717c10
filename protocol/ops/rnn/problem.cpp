#include "protocol/ops/rnn/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "protocol/random_word.h"
#include "protocol/run.h"

namespace convwatch {
namespace {

// These bounds keep any tensor's bytes inside 64 bits, and a key's facts quick to work out.
constexpr std::int64_t kMostSequences = std::int64_t{1} << 16;
constexpr std::int64_t kMostSteps = std::int64_t{1} << 17;
constexpr std::int64_t kMostWidth = std::int64_t{1} << 20;
constexpr std::int64_t kMostLayers = 32;

void require_range(std::string_view what, std::int64_t value, std::int64_t lowest, std::int64_t highest) {
  if (value >= lowest && value <= highest) return;
  throw InputError(fmt::format("{} is {}, but must be at {} {}", what, value,
                               value < lowest ? "least" : "most", value < lowest ? lowest : highest));
}

bool is_drawn(LengthRule rule) {
  return rule == LengthRule::uniform || rule == LengthRule::skewed;
}

// Stored keys depend on these very numbers, so they use integers alone and must never change.
std::int64_t unsorted_length(const RnnProblem& p, std::int64_t sequence) {
  const SequenceLengths& lengths = p.lengths;
  if (lengths.rule == LengthRule::listed) return lengths.listed[static_cast<std::size_t>(sequence)];
  if (lengths.rule == LengthRule::equal || sequence == 0) return p.steps;
  if (sequence == 1) return lengths.shortest;
  const std::uint64_t word = random_word(static_cast<std::uint64_t>(lengths.seed), sequence);
  std::uint64_t fraction = word >> 32;
  if (lengths.rule == LengthRule::skewed) fraction = fraction * (word & 0xffffffff) >> 32;
  const auto choices = static_cast<std::uint64_t>(p.steps - lengths.shortest + 1);
  return lengths.shortest + static_cast<std::int64_t>(fraction * choices >> 32);
}

void validate_list(const RnnProblem& p) {
  const std::vector<std::int64_t>& listed = p.lengths.listed;
  if (std::ssize(listed) != p.batch)
    throw InputError(fmt::format("{} lengths are listed for a batch of {}", listed.size(), p.batch));
  if (!std::ranges::is_sorted(listed, std::greater{}))
    throw InputError("the lengths must be listed longest first");
  if (listed.front() != p.steps)
    throw InputError(fmt::format("the longest sequence has {} steps, not {}", listed.front(), p.steps));
  if (listed.back() == p.steps) throw InputError("equal lengths are not listed");
  require_range("the shortest length", listed.back(), 1, p.steps);
  // In every direction alike, though their names differ in length.
  if (to_key(p).size() - name_of(p.direction).size() + name_of(Direction::wgrad).size() >
      run_limits::kNameBytes)
    throw InputError("there are too many different lengths to list; name a distribution and a seed");
}

}  // namespace

std::int64_t RnnProblem::gates() const {
  if (cell == RnnCell::lstm) return 4;
  return cell == RnnCell::gru ? 3 : 1;
}

std::vector<std::int64_t> RnnProblem::sequence_lengths() const {
  std::vector<std::int64_t> all;
  all.reserve(static_cast<std::size_t>(batch));
  for (std::int64_t i = 0; i < batch; ++i) all.push_back(unsorted_length(*this, i));
  std::ranges::sort(all, std::greater{});
  return all;
}

std::vector<std::int64_t> RnnProblem::step_batches() const {
  std::vector<std::int64_t> batches(static_cast<std::size_t>(steps));
  for (std::int64_t i = 0; i < batch; ++i) ++batches[static_cast<std::size_t>(unsorted_length(*this, i) - 1)];
  std::partial_sum(batches.rbegin(), batches.rend(), batches.rbegin());
  return batches;
}

std::int64_t RnnProblem::rows() const {
  if (!lengths_vary()) return batch * steps;
  std::int64_t sum = 0;
  for (std::int64_t i = 0; i < batch; ++i) sum += unsorted_length(*this, i);
  return sum;
}

std::int64_t RnnProblem::matrix_elements() const {
  return ways() * gates() * hidden * (input + (layers - 1) * input_of(1) + layers * hidden);
}

std::int64_t RnnProblem::largest_tensor_bytes() const {
  const std::int64_t biases = bias ? 2 * layers * ways() * gates() * hidden : 0;
  return element_bytes(dtype) * std::max({rows() * std::max(input, ways() * hidden),
                                          layers * ways() * batch * hidden, matrix_elements() + biases});
}

double RnnProblem::flops() const {
  return 2 * static_cast<double>(rows()) * static_cast<double>(matrix_elements());
}

void validate(const RnnProblem& p) {
  if (p.dtype == DataType::int8) throw InputError("a recurrent layer is not trained in int8");
  require_range("batch", p.batch, 1, kMostSequences);
  require_range("steps", p.steps, 1, kMostSteps);
  require_range("input size", p.input, 1, kMostWidth);
  require_range("hidden size", p.hidden, 1, kMostWidth);
  require_range("layers", p.layers, 1, kMostLayers);
  if (p.lengths.rule == LengthRule::listed) validate_list(p);
  if (!is_drawn(p.lengths.rule)) return;
  if (p.batch == 1) throw InputError("the lengths of one sequence cannot vary");
  require_range("the shortest length", p.lengths.shortest, 1, p.steps - 1);
  require_range("the seed", p.lengths.seed, 0, std::numeric_limits<std::int64_t>::max());
}

void list_lengths(RnnProblem& p, std::vector<std::int64_t> lengths) {
  std::ranges::sort(lengths, std::greater{});
  p.batch = std::ssize(lengths);
  p.lengths = {};
  if (lengths.empty()) return;
  p.steps = lengths.front();
  if (lengths.back() != p.steps) p.lengths = {LengthRule::listed, std::move(lengths)};
}

void draw_lengths(RnnProblem& p, LengthRule rule, std::int64_t shortest, std::int64_t seed) {
  p.lengths = {};
  if (is_drawn(rule) && p.batch > 1 && shortest < p.steps) p.lengths = {rule, {}, shortest, seed};
}

void set_batch(RnnProblem& p, std::int64_t batch) {
  require_range("batch", batch, 1, kMostSequences);
  if (p.lengths.rule != LengthRule::listed) {
    p.batch = batch;
    return draw_lengths(p, p.lengths.rule, p.lengths.shortest, p.lengths.seed);
  }
  std::vector<std::int64_t> lengths;
  lengths.reserve(static_cast<std::size_t>(batch));
  for (std::int64_t i = 0; i < batch; ++i)
    lengths.push_back(p.lengths.listed[static_cast<std::size_t>(i * p.batch / batch)]);
  if (batch > 1) lengths.back() = p.lengths.listed.back();
  list_lengths(p, std::move(lengths));
}

}  // namespace convwatch
