#include "server/detect/time/level.h"

#include <algorithm>
#include <numbers>
#include <tuple>

namespace convwatch::server {
namespace {

constexpr double kTie = 0.36;  // with this share of the weight on either side; less than two against one

double square(double value) {
  return value * value;
}

struct CardMedian {
  std::uint32_t device;
  double median;
  std::size_t count;
  bool repeated;  // more than one run bears it out
};

// `shift` is added to the first `carried` readings. Of two that lie further apart than `apart`, the higher
// was disturbed.
Few<CardMedian> card_medians(Readings readings, double apart, std::size_t carried = 0, double shift = 0) {
  Few<CardMedian> cards;
  for (std::size_t first = 0; first < readings.size(); ++first) {
    const std::uint32_t device = readings[first].device;
    if (std::ranges::find(cards, device, &CardMedian::device) != cards.end()) continue;
    Few<double> values;
    for (std::size_t i = first; i < readings.size(); ++i) {
      if (readings[i].device == device) values.add(readings[i].value + (i < carried ? shift : 0));
    }
    if (values.size() == 2 && std::abs(values[0] - values[1]) > apart) {
      cards.add({device, values.ranked(0), 1, false});
    } else {
      cards.add({device, values.median(), values.size(), values.size() > 1 || readings[first].runs > 1});
    }
  }
  return cards;
}

// Of each reading of the present level from its card's carried ones.
Few<double> shifts(Readings carried, Readings present, double apart) {
  const Few<CardMedian> cards = card_medians(carried, apart);
  Few<double> found;
  for (const Reading& reading : present) {
    const CardMedian* card = std::ranges::find(cards, reading.device, &CardMedian::device);
    if (card != cards.end()) found.add(reading.value - card->median);
  }
  return found;
}

// Between successive readings on one card. A severalfold jump is an event and no noise. So is a change of
// solver, unless the series hardly has a night without one.
Few<double> differences_of(const History& history, std::size_t from, std::size_t to, const Tuning& tuning) {
  const std::vector<Reading>& readings = history.readings;
  const double several_fold = std::log(tuning.several_fold);
  Few<double> all;
  Few<double> plain;
  for (std::size_t i = from; i < to; ++i) {
    const std::size_t oldest = i < history.carried ? from : std::max(from, history.carried);
    bool new_solver = false;
    for (std::size_t j = i; j-- > oldest;) {
      new_solver = new_solver || (readings[j + 1].new_solver && readings[j + 1].build != readings[j].build);
      if (readings[j].device != readings[i].device) continue;
      if (const double difference = std::abs(readings[i].value - readings[j].value);
          difference < several_fold) {
        all.add(difference);
        if (!new_solver) plain.add(difference);
      }
      break;
    }
  }
  return plain.size() >= 3 ? plain : all;
}

}  // namespace

double Scatter::noise(double prior, const Tuning& tuning) const {
  return std::sqrt((squares + tuning.prior_noise_weight * square(prior)) /
                   (count + tuning.prior_noise_weight));
}

Scatter scatter_of(const History& history, std::size_t from, std::size_t to, double prior,
                   const Tuning& tuning) {
  Few<double> differences = differences_of(history, from, to, tuning);
  // A lone spike makes two large differences.
  const std::size_t count = differences.size();
  const double usual = count >= 3 ? differences.ranked(std::min(count - 3, count * 3 / 4)) : prior;
  Scatter scatter{.count = static_cast<double>(count)};
  for (const double difference : differences) {
    scatter.squares += square(std::min(difference, tuning.outlier_sigmas * usual)) / 2;
  }
  return scatter;
}

Scatter calm_scatter_of(const History& history, std::size_t to, const Tuning& tuning) {
  Few<double> differences = differences_of(history, 0, to, tuning);
  Scatter scatter;
  if (differences.empty()) return scatter;
  const double jump = 2 * tuning.outlier_sigmas * differences.ranked(differences.size() / 3) + kRounding;
  for (const double difference : differences) {
    if (difference > jump) continue;
    scatter.squares += square(difference) / 2;
    ++scatter.count;
  }
  return scatter;
}

Distance consensus(Few<Distance> distances, const Tuning& tuning) {
  if (distances.size() == 1) return distances[0];
  std::ranges::sort(distances, {}, [](const Distance& distance) {
    return std::pair(std::floor(distance.value / kRounding + 0.5), distance.error);
  });
  double total = 0;
  for (const Distance& distance : distances) total += 1 / distance.error;
  double rest = total;
  const Distance* middle = distances.begin();
  for (; (rest -= 1 / middle->error) > kTie * total; ++middle) {
    if (rest < (1 - kTie) * total && std::abs(middle->value) <= std::abs(middle[1].value)) break;
  }

  double sum = 0;
  double weights = 0;
  for (const Distance& distance : distances) {
    const double apart = square(distance.value - middle->value);
    if (apart > square(tuning.outlier_sigmas) * (square(distance.error) + square(middle->error))) continue;
    sum += distance.value / square(distance.error);
    weights += 1 / square(distance.error);
  }
  return {sum / weights, 1 / std::sqrt(weights)};
}

const Expectation& Level::on(std::uint32_t device) const {
  const Card* card = std::ranges::find(cards, device, &Card::device);
  return card == cards.end() ? unfamiliar : card->expected;
}

double Level::level_variance(const Reading& reading) const {
  const Expectation& expected = on(reading.device);
  return square(expected.level_error) +
         (reading.value < expected.level - expected.level_error ? square(expected.doubt) : 0);
}

Distance Level::distance(const Reading& reading) const {
  return {reading.value - on(reading.device).level,
          std::sqrt(square(noise_of(reading)) + level_variance(reading))};
}

Distance Level::distance(Readings build, const Tuning& tuning) const {
  if (build.size() == 1) return distance(build.front());
  Few<Distance> distances;
  for (const Reading& reading : build) distances.add(distance(reading));
  return consensus(distances, tuning);
}

std::size_t Level::typical(const History& history, std::size_t end, std::uint32_t device, double tolerance,
                           double drift) const {
  double level = on(device).level;
  Few<double> last;
  for (std::size_t i = end; i-- > history.carried && last.size() < 3;) {
    if (history.readings[i].device == device) last.add(history.readings[i].value);
  }
  if (last.size() == 3 && std::abs(last.median() - level) < drift) level = last.median();
  const auto rank = [&](std::size_t i, double handicap) {
    const Reading& reading = history.readings[i];
    return std::tuple(reading.device != device,
                      std::max(std::abs(reading.value - level), tolerance) + handicap);
  };
  std::size_t best = history.carried;
  for (std::size_t i = best + 1; i < end; ++i) {
    if (rank(i, 0) < rank(best, kRounding)) best = i;
  }
  return best;
}

Level estimate_level(const History& history, std::size_t end, double noise, const Tuning& tuning) {
  const Readings all = Readings(history.readings).first(end);
  const Readings present = all.subspan(history.carried);
  Level level;
  level.noise = noise;
  const double apart = tuning.outlier_sigmas * std::numbers::sqrt2 * noise;
  std::size_t support = all.size();  // a card's level is no surer than the shift is
  if (history.tied || history.carried == 0) {
    level.shift = 0;
  } else if (Few<double> found = shifts(all.first(history.carried), present, apart); !found.empty()) {
    level.shift = found.median();
    support = present.size();
  }
  const Few<CardMedian> cards =
      level.shift ? card_medians(all, apart, history.carried, *level.shift) : card_medians(present, apart);

  const auto count = static_cast<double>(cards.size());
  Few<double> medians;
  for (const CardMedian& card : cards) medians.add(card.median);
  const double middle = medians.median();
  double squares = tuning.prior_card_weight * square(tuning.prior_card_sigma);
  for (const double median : medians) squares += square(median - middle);
  const double card_variance = squares / (tuning.prior_card_weight + count - 1);
  level.card_sigma = std::sqrt(card_variance);
  level.unfamiliar = {middle, std::sqrt(card_variance * (1 + 1 / count)), 0, false};

  // A card's own median and the other cards', weighted by their precision.
  for (const CardMedian& card : cards) {
    const auto readings = static_cast<double>(std::min(card.count, support));
    const double variance = square(noise) * (readings > 2 ? std::numbers::pi / 2 : 1) / readings;
    const double own = cards.size() == 1 ? 1 : card_variance / (card_variance + variance);
    const double doubt = card.repeated ? 0 : std::max(0.0, card.median - middle);
    level.cards.add(
        {card.device, {middle + own * (card.median - middle), std::sqrt(own * variance), doubt, true}});
  }
  return level;
}

}  // namespace convwatch::server
