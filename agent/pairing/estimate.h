#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "protocol/fields/control.h"

// What pairs of processes say about one ratio of times, head over base. Pure functions.
//
// A process has a bias of its own, which no number of its samples shows. So a pair of fresh processes is one
// observation, however long it was sampled.
namespace convwatch::agent::pairing {

enum class Outcome { faster, slower, same, inconclusive };

constexpr auto names_of(Outcome) {
  return std::array{"faster", "slower", "same", "inconclusive"};
}

struct Question {
  double margin = 1;            // a ratio above 1: an interval within it, either way, is `same`
  std::optional<double> limit;  // a ratio that the interval has to be clear of
  double risk = 0;              // that the interval misses the truth at any of the looks
  bool stalls = false;          // a process can be severalfold slower than its twin by itself
};

struct Estimate : PairedRatio {
  Outcome outcome = Outcome::inconclusive;
  bool settled = false;  // it has an outcome, and is clear of the limit
  std::size_t pairs = 0;
};

inline constexpr std::size_t kFewestPairs = 2;

// The numbers of pairs at which an answer may end the measuring: 4, 8, 12, 18, 28 and so on. To stop between
// two of them is sound only for a reason other than the answer, such as the clock.
std::size_t next_look(std::size_t pairs);

// Below this many pairs, only a severalfold change has an outcome, and only where no process stalls. Any
// other interval then reaches from half to twice the time, at the least.
std::size_t pairs_to_tell(double risk);

// Takes the natural logarithm of each pair's ratio, at least kFewestPairs.
Estimate estimate(std::vector<double> log_ratios, const Question& question);

}  // namespace convwatch::agent::pairing
