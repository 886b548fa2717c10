#include "agent/pairing/ledger.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace convwatch::agent::pairing {
namespace {

double risk_among(std::size_t questions) {
  return kRisk / static_cast<double>(std::max<std::size_t>(questions, 1));
}

bool is_settled(const std::optional<Estimate>& estimate) {
  return estimate && estimate->settled;
}

}  // namespace

Ledger::Ledger(Questions questions) : questions_(std::move(questions)), layers_(questions_.margins.size()) {}

void Ledger::add(std::size_t layer, double base_ms, double head_ms) {
  layers_.at(layer).base_ms.push_back(base_ms);
  layers_.at(layer).head_ms.push_back(head_ms);
}

void Ledger::allow_for_stalls(std::size_t layer) {
  layers_.at(layer).stalls = true;
}

void Ledger::drop(std::size_t layer) {
  layers_.at(layer) = {.dropped = true};
}

std::optional<Estimate> Ledger::of_layer(std::size_t layer) const {
  const Times& times = layers_.at(layer);
  if (times.base_ms.size() < kFewestPairs) return std::nullopt;
  std::vector<double> log_ratios(times.base_ms.size());
  std::ranges::transform(times.head_ms, times.base_ms, log_ratios.begin(),
                         [](double head, double base) { return std::log(head / base); });
  return estimate(std::move(log_ratios),
                  {questions_.margins[layer], questions_.limit, risk_among(layers_.size()), times.stalls});
}

// Summed within each pair, since a process's bias may be common to its layers.
std::optional<Estimate> Ledger::of_model(std::size_t model) const {
  const Model& asked = questions_.models.at(model);
  std::vector<Model::Use> uses = asked.uses;
  std::erase_if(uses, [&](const Model::Use& use) { return layers_.at(use.layer).dropped; });
  std::size_t pairs = uses.empty() ? 0 : std::numeric_limits<std::size_t>::max();
  for (const Model::Use& use : uses) pairs = std::min(pairs, layers_[use.layer].base_ms.size());
  if (pairs < kFewestPairs) return std::nullopt;
  std::vector<double> log_ratios(pairs);
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    double base_ms = 0;
    double head_ms = 0;
    for (const Model::Use& use : uses) {
      base_ms += use.count * layers_[use.layer].base_ms[pair];
      head_ms += use.count * layers_[use.layer].head_ms[pair];
    }
    log_ratios[pair] = std::log(head_ms / base_ms);
  }
  const bool stalls =
      std::ranges::all_of(uses, [&](const Model::Use& use) { return layers_[use.layer].stalls; });
  return estimate(std::move(log_ratios),
                  {asked.margin, questions_.limit, risk_among(questions_.models.size()), stalls});
}

std::vector<std::size_t> Ledger::wanted() const {
  std::vector<bool> of_open_model(layers_.size());
  for (std::size_t model = 0; model < questions_.models.size(); ++model) {
    if (is_settled(of_model(model))) continue;
    for (const Model::Use& use : questions_.models[model].uses) of_open_model[use.layer] = true;
  }
  std::vector<std::size_t> layers;
  for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
    if (!layers_[layer].dropped && (of_open_model[layer] || !is_settled(of_layer(layer))))
      layers.push_back(layer);
  }
  return layers;
}

std::size_t Ledger::first_full_look() const {
  return next_look(pairs_to_tell(risk_among(std::max(layers_.size(), questions_.models.size()))) - 1);
}

}  // namespace convwatch::agent::pairing
