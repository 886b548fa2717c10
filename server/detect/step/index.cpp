#include "server/detect/step/index.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace convwatch::server {
namespace {

constexpr double kAlike = 0.3;  // times min_change: layers this close moved alike, however quiet they are
constexpr double kAlikeDeviations = 4;  // and so did those within so many median deviations
constexpr double kHeaviest = 3;         // times the median layer's time: no layer weighs more
constexpr double kLearning = 0.25;      // how far a layer's offset follows one run

struct Move {
  double value;  // since the card's last index
  double weight;
};

const CardIndex::Layer* find_layer(const CardIndex& card, std::int32_t series) {
  const auto found = std::ranges::lower_bound(card.layers, series, {}, &CardIndex::Layer::series);
  return found != card.layers.end() && found->series == series ? &*found : nullptr;
}

double middle_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Of moves in ascending order.
double weighted_median(std::span<const Move> moves) {
  double rest = 0;
  for (const Move& move : moves) rest += move.weight / 2;
  for (const Move& move : moves) {
    rest -= move.weight;
    if (rest <= 0) return move.value;
  }
  return moves.back().value;
}

// The time-weighted mean of the moves near the middle one.
double common_move(std::span<const Move> moves, double min_change) {
  const double middle = weighted_median(moves);
  std::vector<double> deviations;
  deviations.reserve(moves.size());
  for (const Move& move : moves) deviations.push_back(std::abs(move.value - middle));
  // A third of the layers are no outliers, even where all others agree.
  std::ranges::sort(deviations);
  const double spread = std::max(kAlikeDeviations * deviations[deviations.size() / 2],
                                 2 * deviations[2 * deviations.size() / 3]);
  const double reach = std::clamp(spread, kAlike * min_change, (1 + kAlike) * min_change);
  double sum = 0;
  double weights = 0;
  for (const Move& move : moves) {
    if (std::abs(move.value - middle) > reach) continue;
    sum += move.weight * move.value;
    weights += move.weight;
  }
  return sum / weights;
}

}  // namespace

std::optional<double> index_of(const StepRun& run, const CardIndex& card, double min_change) {
  std::vector<Move> moves;
  std::vector<double> weights;
  for (const StepRun::Layer& layer : run.layers) {
    const CardIndex::Layer* known = find_layer(card, layer.series);
    if (known == nullptr) continue;
    weights.push_back(static_cast<double>(layer.count) * layer.time_ms);
    moves.push_back({std::log(layer.time_ms) - known->offset - card.index, weights.back()});
  }
  if (moves.size() < kFewestLayers) return std::nullopt;
  std::ranges::stable_sort(moves, {}, &Move::value);

  // Layers that moved far speak for themselves, even most of them, as long as a third are left.
  std::span<Move> voters = moves;
  const double far = (1 + kAlike) * min_change;
  const auto low = std::ranges::lower_bound(moves, -far, {}, &Move::value);
  const auto high = std::ranges::upper_bound(moves, far, {}, &Move::value);
  if (3 * (high - low) >= std::ssize(moves)) voters = {low, high};

  weights.clear();
  for (const Move& move : voters) weights.push_back(move.weight);
  const double heaviest = kHeaviest * middle_of(weights);
  for (Move& move : voters) move.weight = std::min(move.weight, heaviest);
  return card.index + common_move(voters, min_change);
}

void learn(CardIndex& card, const StepRun& run, double index, double min_change) {
  std::vector<CardIndex::Layer> layers;
  layers.reserve(run.layers.size());
  for (const StepRun::Layer& layer : run.layers) {
    double offset = std::log(layer.time_ms) - index;
    bool strayed = false;
    if (const CardIndex::Layer* known = find_layer(card, layer.series)) {
      // A layer that strays once has had a spike, and one that strays again has a new level.
      const double miss = offset - known->offset;
      const bool far = std::abs(miss) > min_change;
      strayed = far && !known->strayed;
      if (strayed) offset = known->offset;
      if (!far) offset = known->offset + kLearning * miss;
    }
    layers.push_back({layer.series, static_cast<float>(offset), strayed});
  }
  card.index = static_cast<float>(index);
  card.layers = std::move(layers);
}

}  // namespace convwatch::server
