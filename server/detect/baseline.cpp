#include "server/detect/baseline.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace convwatch::server {
namespace {

constexpr double kCardSigma = 0.04;        // between cards of one model
constexpr double kPriorWeight = 2;         // in builds
constexpr std::size_t kShortHistory = 10;  // builds
constexpr double kClipFactor = 3;
constexpr double kRareShare = 0.15;
constexpr double kMedianVariance = std::numbers::pi / 2;  // over that of a mean
constexpr std::size_t kSettling = 8;                      // builds over which a new level is refined
constexpr std::size_t kFleet = 5;                         // with this many cards, their spread is noise

// Up to a window of numbers, off the heap.
class Sample {
 public:
  void add(double value) { values_.at(size_++) = value; }
  std::size_t size() const { return size_; }
  std::span<const double> values() const { return {values_.data(), size_}; }

  double ranked(std::size_t rank) {
    std::nth_element(values_.data(), values_.data() + rank, values_.data() + size_);
    return values_[rank];
  }

  double median() {
    const double upper = ranked(size_ / 2);
    return size_ % 2 == 1 ? upper
                          : (upper + *std::max_element(values_.data(), values_.data() + size_ / 2)) / 2;
  }

 private:
  std::array<double, Baseline::kWindow> values_;
  std::size_t size_ = 0;
};

double card_median(std::span<const TimePoint> points, std::uint32_t device, std::size_t newest) {
  Sample own;
  for (auto point = points.rbegin(); point != points.rend() && own.size() < newest; ++point) {
    if (point->device == device) own.add(point->time);
  }
  return own.size() > 0 ? own.median() : median_time(points.last(std::min(newest, points.size())));
}

bool is_fleet(std::span<const TimePoint> points) {
  std::array<std::uint32_t, kFleet> cards{};
  auto* end = cards.data();
  for (const TimePoint& point : points) {
    if (std::find(cards.data(), end, point.device) == end) *end++ = point.device;
    if (end == cards.data() + kFleet) return true;
  }
  return false;
}

// Differences between successive runs on one card, which neither a trend nor a change of card inflates.
Sample successive_differences(std::span<const TimePoint> points) {
  const bool fleet = is_fleet(points);
  Sample differences;
  for (std::size_t i = 1; i < points.size(); ++i) {
    for (std::size_t j = i; j-- > 0;) {
      if (!fleet && points[j].device != points[i].device) continue;
      differences.add(std::abs(points[i].time - points[j].time));
      break;
    }
  }
  return differences;
}

double squared_deviations(std::span<const TimePoint> points) {
  double sum = 0;
  for (const TimePoint& point : points) sum += point.time;
  double squares = 0;
  for (const TimePoint& point : points)
    squares += std::pow(point.time - sum / static_cast<double>(points.size()), 2);
  return squares;
}

void translate(std::span<TimePoint> points, double offset) {
  for (TimePoint& point : points) point.time = static_cast<float>(point.time + offset);
}

}  // namespace

double median_time(std::span<const TimePoint> points) {
  Sample times;
  for (const TimePoint& point : points) times.add(point.time);
  return times.median();
}

double Expectation::error(double runs) const {
  return std::sqrt(noise * noise / runs + level_error * level_error);
}

void Baseline::add(TimePoint point) {
  if (points.size() == kWindow) points.erase(points.begin());
  points.push_back(point);
  fresh = std::min(fresh + 1, static_cast<std::uint32_t>(points.size()));
  if (fresh > kSettling || fresh == points.size()) return;

  const auto older = std::span(points).first(points.size() - fresh);
  Sample offsets;
  for (const TimePoint& newer : std::span(points).last(fresh)) {
    offsets.add(newer.time - card_median(older, newer.device, kWindow));
  }
  translate(older, offsets.median());
}

void Baseline::move_to(std::span<const TimePoint> first_points) {
  fresh = 0;
  for (const TimePoint& point : first_points) add(point);
}

void Baseline::undo_move(double level, std::uint32_t device) {
  const auto older = std::span(points).first(points.size() - fresh);
  if (!older.empty()) translate(older, level - card_median(older, device, kWindow));
  fresh = static_cast<std::uint32_t>(points.size());
}

double Baseline::noise(double prior_noise) const {
  Sample differences = successive_differences(points);
  const std::size_t count = differences.size();
  // A lone spike makes two large differences, and must not blind the series.
  double clip = kClipFactor * prior_noise;
  if (count >= 3) clip = kClipFactor * differences.ranked(std::min(count - 3, count * 3 / 4));
  double squares = kPriorWeight * prior_noise * prior_noise;
  for (const double difference : differences.values()) {
    const double clipped = std::min(difference, clip);
    squares += clipped * clipped / 2;
  }
  return std::sqrt(squares / (kPriorWeight + static_cast<double>(count)));
}

double Baseline::short_history_limit(std::span<const TimePoint> later, double runs, double sigmas) const {
  const auto freedom = static_cast<double>(points.size() + later.size()) - 2;
  if (points.size() >= kShortHistory || freedom < 1) return 0;
  const double variance = (squared_deviations(points) + squared_deviations(later)) / freedom;
  const double quantile = sigmas * (1 + (sigmas * sigmas + 1) / (4 * freedom));  // to first order
  return quantile * std::sqrt(variance * (1 / runs + 1 / static_cast<double>(points.size())));
}

double Baseline::card_error() const {
  return is_fleet(points) ? 0 : kCardSigma;
}

// The card's own median and the other cards', weighted by their precision.
Expectation Baseline::expect(std::uint32_t device, double noise) const {
  Sample own;
  Sample others;
  for (const TimePoint& point : points) (point.device == device ? own : others).add(point.time);
  const auto variance = [&](const Sample& sample) {
    const auto count = static_cast<double>(std::min<std::size_t>(sample.size(), fresh));
    return noise * noise * (count > 2 ? kMedianVariance : 1) / count;
  };
  if (others.size() == 0) return {own.median(), std::sqrt(variance(own)), noise};
  const double others_variance = variance(others) + std::pow(card_error(), 2);
  if (own.size() == 0) return {others.median(), std::sqrt(others_variance), noise};
  const double weight = others_variance / (others_variance + variance(own));
  return {weight * own.median() + (1 - weight) * others.median(), std::sqrt(weight * variance(own)), noise};
}

double Baseline::recent(std::uint32_t device, std::size_t count) const {
  return card_median(points, device, count);
}

double Baseline::reach(double direction) const {
  Sample distances;
  for (const TimePoint& point : points) {
    distances.add(direction * (point.time - card_median(points, point.device, kWindow)));
  }
  const auto rare = static_cast<std::size_t>(std::ceil(kRareShare * static_cast<double>(points.size())));
  return std::max(0.0, distances.ranked(points.size() - 1 - std::min(rare, points.size() - 1)));
}

int Baseline::visits(std::uint32_t device, double time, double band) const {
  int count = 0;
  bool there = false;
  for (const TimePoint& point : points) {
    if (point.device != device) continue;
    const bool near = std::abs(point.time - time) <= band;
    if (there && !near) ++count;
    there = near;
  }
  return count;
}

}  // namespace convwatch::server
