#pragma once

#include <cmath>
#include <cstdint>

#include "agent/worker/verify/element.h"

namespace convwatch::agent {

// An element passes if |output - reference| <= relative * (spread + |reference|) + absolute, where the spread
// is the standard deviation of a sum of its depth. docs/verification.md derives the numbers.
struct Tolerance {
  float term_rms = 0;  // of one product of two inputs
  float relative = 0;
  float absolute = 0;
  float least_depth = 0;  // transforms smear rounding errors from deep elements over shallow ones

  // The part that does not depend on the reference; hoist it with the depth.
  CONVWATCH_PORTABLE double base(std::int64_t depth) const {
    const auto terms = static_cast<float>(depth);
    return relative * term_rms * sqrtf(terms > least_depth ? terms : least_depth) + absolute;
  }

  CONVWATCH_PORTABLE double limit(double base, double reference) const {
    return base + relative * fabs(reference);
  }
};

inline constexpr std::int64_t kNoIndex = INT64_MAX;

// What a comparison found. Start from Tally{}; parts merge in any order. It has no constructor, so that it
// can live in a GPU's shared memory.
struct Tally {
  std::int64_t scanned;
  std::int64_t compared;
  std::int64_t bad;         // of the compared
  std::int64_t non_finite;  // of the scanned, the unwritten too
  std::int64_t unwritten;
  std::int64_t bad_rank;  // kNoIndex less the first bad index, so that 0 is none and the largest wins
  double worst;           // error over tolerance, among finite elements
  double error_squares;   // these three sum over the finite compared elements
  double reference_squares;
  double products;  // output times reference

  CONVWATCH_PORTABLE std::int64_t first_bad() const { return kNoIndex - bad_rank; }

  // Every element is scanned once, in either check. `output` comes from load_output().
  CONVWATCH_PORTABLE void scan(std::int64_t index, float output) {
    ++scanned;
    if (finite(output)) return;
    ++non_finite;
    if (bits_of(output) == kUnwrittenBits) ++unwritten;
    mark(index);
  }

  // `base` is tolerance.base() of the element's depth.
  CONVWATCH_PORTABLE void compare(std::int64_t index, float output, double reference,
                                  const Tolerance& tolerance, double base) {
    ++compared;
    if (!finite(output)) {
      ++bad;
      return;
    }
    const double error = fabs(output - reference);
    const double limit = tolerance.limit(base, reference);
    error_squares += error * error;
    reference_squares += reference * reference;
    products += output * reference;
    if (error > worst * limit) worst = error / limit;
    if (!(error <= limit)) {
      ++bad;
      mark(index);
    }
  }

  CONVWATCH_PORTABLE void merge(const Tally& other) {
    scanned += other.scanned;
    compared += other.compared;
    bad += other.bad;
    non_finite += other.non_finite;
    unwritten += other.unwritten;
    if (other.bad_rank > bad_rank) bad_rank = other.bad_rank;
    if (other.worst > worst) worst = other.worst;
    error_squares += other.error_squares;
    reference_squares += other.reference_squares;
    products += other.products;
  }

 private:
  CONVWATCH_PORTABLE static bool finite(float value) { return (bits_of(value) & 0x7f800000) != 0x7f800000; }

  CONVWATCH_PORTABLE void mark(std::int64_t index) {
    if (kNoIndex - index > bad_rank) bad_rank = kNoIndex - index;
  }
};

}  // namespace convwatch::agent
