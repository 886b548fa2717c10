#pragma once

#include <optional>
#include <span>
#include <string>

#include "server/detect/incident_facts.h"

namespace convwatch::server {

// Which outputs are wrong, where results check theirs apart. It goes by their names alone: what precedes the
// first _ is an output's kind, and in a backward pass dNAME is the gradient of NAME.
struct WrongOutputs {
  std::string clause;          // "the bias gradient is 0.70 of the reference"
  bool has_scale = false;      // the clause gives it
  bool of_all_layers = false;  // and not only of the first
};

// Nothing unless the first layer names a wrong output.
std::optional<WrongOutputs> wrong_outputs(std::span<const AffectedLayer> layers);

}  // namespace convwatch::server
