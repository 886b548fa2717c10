#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>

#include "protocol/random_word.h"

namespace convwatch::agent {

// The standard distributions differ between standard libraries; a seed must mean the same everywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(seed) {}

  std::int64_t below(std::int64_t bound) {
    return static_cast<std::int64_t>(random_word(seed_, thrown_++) % static_cast<std::uint64_t>(bound));
  }
  bool one_in(std::int64_t times) { return below(times) == 0; }

  // From 1 up to 2^bits, each power of two as likely as the next.
  std::int64_t scale(std::int64_t bits) {
    const std::int64_t low = std::int64_t{1} << below(std::max<std::int64_t>(bits, 0) + 1);
    return low == 1 ? 1 : low - below(low / 2);
  }

  // The same, often rounded up: fast solvers want multiples of 8 or more, and their bugs hide in the
  // remainders.
  std::int64_t width(int bits) {
    const std::int64_t size = scale(bits);
    const std::int64_t multiple = pick(std::array{1, 8, 8, 32});
    return multiple >> bits > 0 ? size : (size + multiple - 1) / multiple * multiple;
  }

  template <class Range>
  typename Range::value_type pick(const Range& choices) {
    return choices[below(std::ssize(choices))];
  }

 private:
  std::uint64_t seed_;
  std::int64_t thrown_ = 0;
};

}  // namespace convwatch::agent
