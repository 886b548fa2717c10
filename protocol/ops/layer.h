#pragma once

#include <cstdint>
#include <string>

namespace convwatch {

// A problem as a model uses it.
struct Layer {
  std::string problem;     // the key of a problem of a known operation
  std::string name;        // may be empty
  std::int64_t count = 1;  // uses per training step

  bool operator==(const Layer&) const = default;
};

}  // namespace convwatch
