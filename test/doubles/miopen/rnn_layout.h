#pragma once

#include <cstddef>

namespace miopen_double {

enum RnnMode { kRelu, kTanh, kLstm, kGru };

// A recurrent layer's one buffer of parameters, in elements. test/real_miopen holds this against MIOpen's.
// A unit is layer * ways + way. Ids below gates() are of the input side, and the next of the recurrent one.
struct RnnLayout {
  int mode = kTanh;
  std::size_t input = 0, hidden = 0, layers = 0, ways = 1;
  bool bias = false;

  std::size_t gates() const { return mode == kLstm ? 4 : mode == kGru ? 3 : 1; }
  std::size_t input_of(std::size_t layer) const { return layer == 0 ? input : ways * hidden; }

  std::size_t matrices_before(std::size_t layer) const {
    return layer == 0 ? 0
                      : matrices_before(layer - 1) + ways * gates() * hidden * (input_of(layer - 1) + hidden);
  }

  std::size_t matrix_at(std::size_t unit, std::size_t id) const {
    const std::size_t columns = input_of(unit / ways);
    const std::size_t row = (unit % ways * gates() + id % gates()) * hidden;
    return matrices_before(unit / ways) +
           (id < gates() ? row * columns : ways * gates() * hidden * columns + row * hidden);
  }

  std::size_t bias_at(std::size_t unit, std::size_t id) const {
    const std::size_t block = (unit / ways * 2 + id / gates()) * ways + unit % ways;
    return matrices_before(layers) + (block * gates() + id % gates()) * hidden;
  }

  std::size_t elements() const { return bias ? bias_at(layers * ways, 0) : matrices_before(layers); }
};

}  // namespace miopen_double
