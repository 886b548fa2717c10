#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/pairing/estimate.h"

namespace convwatch::agent::pairing {

inline constexpr double kLayerMargin = 1.02;
inline constexpr double kModelMargin = 1.005;

// That any layer's interval misses the truth, however many there are; and the same again for the models.
inline constexpr double kRisk = 0.005;

// A sum of layers' times, such as a training step.
struct Model {
  struct Use {
    std::size_t layer = 0;
    double count = 1;
  };

  std::string name;
  std::vector<Use> uses;
  double margin = kModelMargin;
};

struct Questions {
  std::vector<double> margins;  // one for each layer
  std::vector<Model> models;
  std::optional<double> limit;  // see Question
};

// Holds the times of the pairs so far, and says what they show and what to measure next. It runs nothing.
class Ledger {
 public:
  explicit Ledger(Questions questions);

  // What one more pair of processes took for the layer.
  void add(std::size_t layer, double base_ms, double head_ms);
  // A stall may be all that sets the layer's sides apart; see Question.
  void allow_for_stalls(std::size_t layer);
  // The layer cannot be measured: it has no estimate, and is no part of a model.
  void drop(std::size_t layer);

  // Nothing below kFewestPairs.
  std::optional<Estimate> of_layer(std::size_t layer) const;
  std::optional<Estimate> of_model(std::size_t model) const;

  // The layers that are not settled, and all those of a model that is not. Ascending.
  std::vector<std::size_t> wanted() const;

  // The first look at which a small change can have an outcome.
  std::size_t first_full_look() const;

 private:
  struct Times {
    std::vector<double> base_ms;
    std::vector<double> head_ms;
    bool dropped = false;
    bool stalls = false;
  };

  Questions questions_;
  std::vector<Times> layers_;
};

}  // namespace convwatch::agent::pairing
