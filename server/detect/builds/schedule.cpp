#include "server/detect/builds/schedule.h"

#include <algorithm>

namespace convwatch::server {
namespace {

using namespace std::chrono_literals;
using Duration = Timestamp::duration;

constexpr Duration kSameNight = 8h;
constexpr Duration kWeek = 7 * 24h;
constexpr Duration kLongWeekend = 4 * 24h;
constexpr Duration kSuddenLag = 36h;
constexpr std::size_t kFewestNights = 3;
constexpr Duration kOneJob = 20min;  // arrivals closer than this are a run and its retry, or shards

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

// CI that runs for each commit has no rhythm, only hours of rest. Gives the longest rest, if the runs are of
// that kind: three or more on most days that have any, and not at even steps round the clock.
std::optional<Duration> longest_rest(const std::vector<Timestamp>& arrivals) {
  std::vector<Duration> gaps;
  std::vector<int> by_day{1};
  Timestamp day = arrivals.front();
  for (std::size_t i = 1; i < arrivals.size(); ++i) {
    if (arrivals[i] - arrivals[i - 1] < kOneJob) continue;
    gaps.push_back(arrivals[i] - arrivals[i - 1]);
    if (arrivals[i] - day >= 20h) {
      day = arrivals[i];
      by_day.push_back(0);
    }
    // Those of the first two hours may be one nightly with its reruns.
    if (by_day.back() == 0 || arrivals[i] - day > 2h) ++by_day.back();
  }
  std::ranges::sort(by_day);
  if (by_day[by_day.size() / 2] < 3) return std::nullopt;
  std::ranges::sort(gaps);
  const bool even = gaps.back() <= gaps[gaps.size() / 10] * 3 / 2;
  return even ? std::nullopt : std::optional(gaps.back());
}

}  // namespace

std::vector<Timestamp> timely_arrivals(std::vector<DatedArrival> runs) {
  std::ranges::sort(runs, {}, [](const DatedArrival& run) { return std::pair(run.received, run.date); });
  std::vector<Timestamp> arrivals;
  const DatedArrival* last = nullptr;  // that was timely
  for (const DatedArrival& run : runs) {
    if (last != nullptr && run.date != last->date) {
      // A run may lag its date, as with a dated commit, but one that suddenly lags by days is of a missed
      // night.
      const Duration lag = (run.received - last->received) - (run.date - last->date);
      if (run.date < last->date || lag > kSuddenLag) continue;
    }
    arrivals.push_back(run.received);
    last = &run;
  }
  return arrivals;
}

std::optional<Schedule> infer_schedule(std::vector<Timestamp> arrivals) {
  std::ranges::sort(arrivals);
  const std::vector<Timestamp> nights = nights_of(arrivals);
  if (nights.size() < kFewestNights) return std::nullopt;
  if (const auto rest = longest_rest(arrivals)) {
    const Timestamp due = arrivals.back() + *rest;
    return Schedule{arrivals.back(), due, std::max(due + *rest / 2, arrivals.back() + kLongWeekend)};
  }
  const auto period = regular_period(nights);
  if (!period) return std::nullopt;
  Timestamp due = nights.back() + *period;
  while (due + *period < nights.back() + kWeek && is_day_off(nights, due, *period)) due += *period;
  return Schedule{arrivals.back(), due, due + *period / 2};
}

}  // namespace convwatch::server
