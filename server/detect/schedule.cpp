#include "server/detect/schedule.h"

#include <algorithm>

namespace convwatch::server {
namespace {

using namespace std::chrono_literals;
using Duration = Timestamp::duration;

constexpr Duration kSameNight = 8h;
constexpr Duration kWeek = 7 * 24h;
constexpr std::size_t kFewestNights = 3;

// The first arrival of each night.
std::vector<Timestamp> nights_of(const std::vector<Timestamp>& arrivals) {
  std::vector<Timestamp> nights;
  for (const Timestamp arrival : arrivals) {
    if (nights.empty() || arrival - nights.back() > kSameNight) nights.push_back(arrival);
  }
  return nights;
}

// The median gap, if most gaps are within a quarter of it.
std::optional<Duration> regular_period(const std::vector<Timestamp>& nights) {
  std::vector<Duration> gaps;
  for (std::size_t i = 1; i < nights.size(); ++i) gaps.push_back(nights[i] - nights[i - 1]);
  std::ranges::sort(gaps);
  const Duration period = gaps[(gaps.size() - 1) / 2];
  const auto regular =
      std::ranges::count_if(gaps, [&](Duration gap) { return abs(gap - period) <= period / 4; });
  return 2 * static_cast<std::size_t>(regular) > gaps.size() ? std::optional(period) : std::nullopt;
}

// Whether nothing came at this time of the week, in as many of the last two weeks as are known.
bool is_day_off(const std::vector<Timestamp>& nights, Timestamp slot, Duration period) {
  const auto came = [&](Timestamp time) {
    return std::ranges::any_of(nights, [&](Timestamp night) { return abs(night - time) <= period / 2; });
  };
  return slot - kWeek > nights.front() && !came(slot - kWeek) && !came(slot - 2 * kWeek);
}

}  // namespace

std::optional<Schedule> infer_schedule(std::vector<Timestamp> arrivals) {
  std::ranges::sort(arrivals);
  const std::vector<Timestamp> nights = nights_of(arrivals);
  if (nights.size() < kFewestNights) return std::nullopt;
  const auto period = regular_period(nights);
  if (!period) return std::nullopt;
  Timestamp due = nights.back() + *period;
  while (due + *period < nights.back() + kWeek && is_day_off(nights, due, *period)) due += *period;
  return Schedule{arrivals.back(), due, due + *period / 2};
}

}  // namespace convwatch::server
