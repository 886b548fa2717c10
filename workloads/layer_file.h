#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/ops/layer.h"
#include "workloads/input/diagnostics.h"

namespace convwatch {

struct LayerFile {
  std::string suite;  // empty unless the file sets it
  std::string description;
  std::vector<Layer> layers;  // valid, in the file's order; a problem may repeat
};

// Reads settings, tables of layers and problem keys (docs/workloads.md). Throws InputError at the first
// fault.
LayerFile read_layer_file(std::string_view text, input::Diagnostics& diagnostics);

// Whether `line` is a table's header or a problem key, which only a layer file holds.
bool begins_layers(std::string_view line);

}  // namespace convwatch
