#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/ops/terms.h"
#include "workloads/layer_values.h"

namespace convwatch {

// clang-format off
enum class RnnColumn { cell, features, hidden, layers, bidirectional, bias, steps, lengths, shortest, seed,
                       projection, dropout, batch_first };
// clang-format on

constexpr auto names_of(RnnColumn) {
  return std::array{"cell",    "features", "hidden", "layers",     "bidirectional", "bias",       "steps",
                    "lengths", "shortest", "seed",   "projection", "dropout",       "batch_first"};
}

// Takes any case, and PyTorch's names too.
std::optional<RnnColumn> find_rnn_column(std::string_view heading);

// The cells of a layer table's line that only a recurrent layer has.
class RnnRow {
 public:
  // Throws InputError if `text` cannot be a value of the column. An empty text or "-" changes nothing.
  void set(RnnColumn column, std::string_view text);

  bool has(RnnColumn column) const { return !(*this)[column].empty(); }

  // What the row shares with convolutions.
  struct Shared {
    DataType dtype = DataType::fp32;
    std::int64_t batch = 1;
    bool is_own_batch = false;  // and no setting or default, which listed lengths overrule
  };

  // The forward pass's key. Nothing, and a warning, for a layer that no key is near to. Throws InputError.
  std::optional<std::string> key(const RnnRow& defaults, const Shared& shared, const WarnOfLayer& warn) const;

 private:
  const std::string& operator[](RnnColumn column) const {
    return cells_.at(static_cast<std::size_t>(column));
  }
  std::int64_t number(RnnColumn column, std::optional<std::int64_t> otherwise = std::nullopt) const;
  bool is_on(RnnColumn column, bool otherwise) const;

  std::array<std::string, names_of(RnnColumn{}).size()> cells_;
};

}  // namespace convwatch
