#include "agent/pairing/estimate.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

namespace convwatch::agent::pairing {
namespace {

constexpr std::array<std::size_t, 3> kFirstLooks{4, 8, 12};
// Of the risk. The later looks share the rest.
constexpr std::array kFirstShares{0.1, 0.4, 0.2};
constexpr double kLaterShare = 0.3;

// Of the margin. A difference must pass it, for the bias that all processes of a side may share.
constexpr double kGuard = 0.25;
// No process is this far from its twin by itself, unless it stalls.
constexpr double kSeveralFold = 2;
// Very few pairs say next to nothing of their spread, and Student's interval is then absurdly wide. No
// machine scatters a pair's logarithm by more than this, unless the pairs themselves show it.
constexpr double kWorstSpread = 0.5;
constexpr double kKnownSpreadDegrees = 1000;

// The look that `pairs` is at or on the way to, counted from 0.
std::size_t look_of(std::size_t pairs) {
  std::size_t look = 0;
  for (std::size_t at = next_look(0); at < pairs; at = next_look(at)) ++look;
  return look;
}

// They add up to 1.
double share_of(std::size_t look) {
  if (look < kFirstShares.size()) return kFirstShares[look];
  const auto later = static_cast<double>(look - kFirstShares.size());
  return kLaterShare / ((later + 1) * (later + 2));
}

// Two-sided. All layers ask for the same few.
double student_quantile(double degrees, double risk) {
  thread_local std::map<std::pair<double, double>, double> known;
  const auto [entry, is_new] = known.try_emplace({degrees, risk});
  if (is_new) entry->second = quantile(complement(boost::math::students_t(degrees), risk / 2));
  return entry->second;
}

double mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

Outcome outcome_of(const PairedRatio& paired, double margin) {
  if (paired.low > 1 / margin && paired.high < margin) return Outcome::same;
  const double guard = std::pow(margin, kGuard);
  if (paired.low > guard) return Outcome::slower;
  return paired.high < 1 / guard ? Outcome::faster : Outcome::inconclusive;
}

}  // namespace

std::size_t next_look(std::size_t pairs) {
  if (pairs < kFirstLooks.back()) return *std::ranges::upper_bound(kFirstLooks, pairs);
  std::size_t look = kFirstLooks.back();
  while (look <= pairs) look += (look + 3) / 4 * 2;  // even, so that each side goes first as often
  return look;
}

// Processes may fall into a fast and a slow mode. Then one pair in four has a fast base and a slow head, and
// a run of such pairs agrees so well that Student's interval would believe it.
std::size_t pairs_to_tell(double risk) {
  return static_cast<std::size_t>(std::ceil(std::log(2 / risk) / std::log(4)));
}

// A trimmed mean with Tukey and McLaughlin's interval, so that a disturbed pair does not blind the others.
Estimate estimate(std::vector<double> log_ratios, const Question& question) {
  const std::size_t pairs = log_ratios.size();
  const std::size_t trimmed = pairs < 4 ? 0 : (pairs - 4) / 6;  // at each end
  std::ranges::sort(log_ratios);
  const std::span<const double> kept = std::span(log_ratios).subspan(trimmed, pairs - 2 * trimmed);
  const double middle = mean(kept);
  for (double& value : log_ratios) value = std::clamp(value, kept.front(), kept.back());
  const double clamped_mean = mean(log_ratios);
  double squares = 0;
  for (const double value : log_ratios) squares += (value - clamped_mean) * (value - clamped_mean);
  const auto count = static_cast<double>(kept.size());
  const double error = std::sqrt(squares / (count * (count - 1)));
  const double risk = question.risk * share_of(look_of(pairs));
  const double worst_error = std::max(kWorstSpread / std::sqrt(count), 3 * error);
  double reach = std::min(student_quantile(count - 1, risk) * error,
                          student_quantile(kKnownSpreadDegrees, risk) * worst_error);

  const bool plain = !question.stalls && std::abs(middle) - reach > std::log(kSeveralFold);
  // Others judge by the interval alone, so it must show when the pairs are too few to tell.
  if (!plain && pairs < pairs_to_tell(question.risk))
    reach = std::max(reach, std::abs(middle) + std::log(kSeveralFold));

  Estimate found{{std::exp(middle), std::exp(middle - reach), std::exp(middle + reach)}};
  found.pairs = pairs;
  found.outcome = outcome_of(found, question.margin);
  found.settled = found.outcome != Outcome::inconclusive &&
                  !(question.limit && found.low <= *question.limit && *question.limit < found.high);
  return found;
}

}  // namespace convwatch::agent::pairing
