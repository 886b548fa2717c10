#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "server/detect/finding.h"

// Times here are natural logarithms of milliseconds, so a difference is a ratio and the unit drops out.
namespace convwatch::server {

struct TimePoint {
  BuildId build = 0;
  float time = 0;
  std::uint32_t device = 0;
};

// What a series' next time should be, on one card.
struct Expectation {
  double level = 0;
  double level_error = 0;  // the standard error of `level`
  double noise = 0;        // the standard deviation of one run

  // The standard error of the distance between `level` and the mean of some runs.
  double error(double runs = 1) const;
};

// The recent builds of a series. When its level changes, the older points move with it, so that what they
// say about noise, modes and cards is kept.
struct Baseline {
  static constexpr std::size_t kWindow = 32;

  std::vector<TimePoint> points;  // oldest first
  std::uint32_t fresh = 0;        // how many of the newest were measured at the present level

  void add(TimePoint point);

  // Starts a new level with these points.
  void move_to(std::span<const TimePoint> first_points);

  // Takes the last move back: its points were an excursion from `level` on `device`.
  void undo_move(double level, std::uint32_t device);

  // The rest needs at least one point. `prior_noise` stands in for history where that is short.
  double noise(double prior_noise) const;
  Expectation expect(std::uint32_t device, double noise) const;

  // A short history can hide its noise, which the prior may understate. This is the change that Student's
  // two-sample test asks of the mean of some runs, whose builds are `later`; 0 once the history is long.
  double short_history_limit(std::span<const TimePoint> later, double runs, double sigmas) const;

  // How far an unknown card may lie from the known ones, as a standard deviation beyond noise().
  double card_error() const;

  // The median of the card's newest `count` points, or of any card's if it has none.
  double recent(std::uint32_t device, std::size_t count) const;

  // How far from their level the points reach, up (1) or down (-1), the rarest aside.
  double reach(double direction) const;

  // How many separate times the card has come within `band` of `time` and left again.
  int visits(std::uint32_t device, double time, double band) const;
};

double median_time(std::span<const TimePoint> points);

}  // namespace convwatch::server
