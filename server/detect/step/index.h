#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/detect/step_detector.h"

// A suite's index is the logarithm of its step time without what single layers did on their own, and without
// the edits of its list. Only its changes on one card mean anything.
namespace convwatch::server {

struct CardIndex {
  struct Layer {
    std::int32_t series = 0;
    float offset = 0;      // of the logarithm of its time from the index
    bool strayed = false;  // last time it did not move with the others
  };

  std::uint32_t device = 0;
  std::uint32_t track =
      0;  // stands for the card in the time rule; a new one once the index has lost its thread
  float index = 0;
  std::vector<Layer> layers;  // by series, ascending
};

// Fewer layers than this have nothing broad to say.
inline constexpr std::size_t kFewestLayers = 5;

// The index of a run against a card's earlier ones; nothing if they share too few layers. `min_change` is
// the smallest change that a layer reports itself.
std::optional<double> index_of(const StepRun& run, const CardIndex& card, double min_change);

// Makes the run, with that index, the card's latest.
void learn(CardIndex& card, const StepRun& run, double index, double min_change);

}  // namespace convwatch::server
