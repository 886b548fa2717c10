#include "protocol/ops/rnn/observed_lengths.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "protocol/run.h"

namespace convwatch {
namespace {

void draw_nearest(RnnProblem& p, const std::vector<std::int64_t>& lengths) {
  const std::int64_t mean = std::reduce(lengths.begin(), lengths.end()) / p.batch;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  RnnProblem drawn = p;
  // Each distribution from the shortest length, and from the one that gives it the same mean.
  for (const auto& [rule, shortest] :
       {std::pair(LengthRule::uniform, lengths.back()), std::pair(LengthRule::skewed, lengths.back()),
        std::pair(LengthRule::uniform, 2 * mean - p.steps),
        std::pair(LengthRule::skewed, (4 * mean - p.steps) / 3)}) {
    draw_lengths(drawn, rule, std::clamp<std::int64_t>(shortest, 1, p.steps - 1), 1);
    const std::int64_t distance = std::transform_reduce(
        lengths.begin(), lengths.end(), drawn.sequence_lengths().begin(), std::int64_t{0}, std::plus{},
        [](std::int64_t a, std::int64_t b) { return std::abs(a - b); });
    if (distance < least) p.lengths = drawn.lengths;
    least = std::min(least, distance);
  }
}

}  // namespace

bool observe_lengths(RnnProblem& p, std::vector<std::int64_t> lengths, std::size_t spare_bytes) {
  std::ranges::sort(lengths, std::greater{});
  list_lengths(p, lengths);
  RnnProblem longest = p;
  longest.direction = Direction::wgrad;
  const bool fits = to_key(longest).size() + spare_bytes <= run_limits::kNameBytes;
  if (!fits) {
    draw_lengths(p, LengthRule::uniform, lengths.back(), 1);
    validate(p);
    draw_nearest(p, lengths);
  }
  validate(p);
  return fits;
}

}  // namespace convwatch
