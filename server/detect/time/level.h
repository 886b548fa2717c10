#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "server/detect/time/few.h"
#include "server/detect/time/history.h"
#include "server/detect/time/tuning.h"

// The first piece of the time rule: where a series lies on each card, and how much it scatters.
namespace convwatch::server {

// From the differences of successive readings on one card, which neither a trend nor a change of card
// inflates. The largest are clipped, so that a spike does not blind the series.
struct Scatter {
  double squares = 0;
  double count = 0;

  // The standard deviation of one run. The prior stands in for history where that is short.
  double noise(double prior, const Tuning& tuning) const;
};

// Of the readings from `from` up to `to`.
Scatter scatter_of(const History& history, std::size_t from, std::size_t to, double prior,
                   const Tuning& tuning);

// Of those before `to`, without the jumps between modes.
Scatter calm_scatter_of(const History& history, std::size_t to, const Tuning& tuning);

// What the next run should measure on one card.
struct Expectation {
  double level;
  double level_error;  // the standard error of `level`
  double doubt;        // how much lower it may lie, where it rests on one run that may have been disturbed
  bool familiar;       // the card has been seen
};

// How far something lies from where it was expected, with the standard error of that.
struct Distance {
  double value;
  double error;
};

// The weighted mean of the distances that agree with their weighted median. Of two that disagree the smaller
// counts. Needs at least one.
Distance consensus(Few<Distance> distances, const Tuning& tuning);

struct Level {
  struct Card {
    std::uint32_t device;
    Expectation expected;
  };

  Few<Card> cards;
  Expectation unfamiliar{};
  double noise = 0;
  double card_sigma = 0;
  std::optional<double> shift;  // from the carried readings to the others; none if they share no card

  const Expectation& on(std::uint32_t device) const;
  double noise_of(const Reading& reading) const {
    return std::max(noise, reading.spread * Reading::kSpreadUnit);
  }
  // The variance of the level that the reading is held against.
  double level_variance(const Reading& reading) const;
  Distance distance(const Reading& reading) const;
  Distance distance(Readings build, const Tuning& tuning) const;

  // The index of a reading of the present level, before `end`, that can stand for it on this card: the
  // card's newest that is within `tolerance`, or else its nearest. Another card's only if it has none.
  // It stands for the card's last three readings instead if they have drifted by less than `drift`.
  std::size_t typical(const History& history, std::size_t end, std::uint32_t device, double tolerance,
                      double drift = 0) const;
};

// From the readings before `end`, of which at least one is of the present level.
Level estimate_level(const History& history, std::size_t end, double noise, const Tuning& tuning);

}  // namespace convwatch::server
