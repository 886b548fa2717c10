#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "server/detect/finding.h"

namespace convwatch::server {

// What one card measured in one build.
struct Reading {
  static constexpr double kSpreadUnit = 0.002;
  static constexpr std::uint8_t kMostRuns = 3;  // more on one card in one night tell no more

  BuildId build = 0;
  double ms = 0;     // as measured, to be quoted; 0 once the reading is carried
  double value = 0;  // what is judged: the logarithm of `ms`, or a suite's index
  std::uint32_t device = 0;
  std::uint8_t runs = 1;
  std::uint8_t spread = 0;  // of its own samples, in kSpreadUnit; see Observation::spread
  bool shared = false;      // no run had the device to itself
  bool new_solver = false;  // the build before had another
  bool corrected = false;   // the build before was wrong
  bool blamed = false;      // a finding has begun at this build, so no other may
};

using Readings = std::span<const Reading>;

// The first readings of a series' present level, which creep is held against, and the latest ones. In front
// of them stand readings carried over from earlier levels, for what they say about noise, modes and cards.
struct History {
  static constexpr std::size_t kAnchor = 8;
  static constexpr std::size_t kWindow = 32;
  static constexpr std::size_t kCards = 8;   // readings of one build
  static constexpr std::size_t kBuilds = 6;  // the latest are kept even where that overfills the window
  static constexpr std::size_t kCapacity = kAnchor + (kBuilds + 1) * kCards;

  std::vector<Reading> readings;  // oldest first
  std::size_t carried = 0;        // how many are from earlier levels
  bool tied = false;              // those lie at the present level, so no shift is to be estimated
  bool gap = false;               // readings were forgotten after the anchor

  // The index of the first reading of the build that the one at `index` belongs to.
  std::size_t build_start(std::size_t index) const;
  std::size_t newest() const { return build_start(readings.size() - 1); }
  std::size_t builds_in(std::size_t from, std::size_t to) const;

  // Forgets what the window has no room for.
  void trim();

  // Starts a new level at the reading `first`. Those before `end` are carried, and those between forgotten.
  // `shift` takes the readings of the level that ends to the ones that are carried already.
  void move(std::size_t end, std::size_t first, double shift);
};

}  // namespace convwatch::server
