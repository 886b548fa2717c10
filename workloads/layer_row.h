#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/ops/conv/problem.h"
#include "protocol/ops/layer.h"
#include "workloads/rnn_row.h"

namespace convwatch {

inline constexpr std::int64_t kMaxLayerCount = 1'000'000'000;

// clang-format off
enum class Column { name, count, c, input, k, filter, stride, padding, dilation, groups, transposed,
                    output_padding, batch, dtype, layout, direction, problem, note };
// clang-format on

constexpr auto names_of(Column) {
  return std::array{"name",   "count",   "c",        "input",     "k",          "filter",
                    "stride", "padding", "dilation", "groups",    "transposed", "output_padding",
                    "batch",  "dtype",   "layout",   "direction", "problem",    "note"};
}

// Takes any case, and PyTorch's names too.
std::optional<Column> find_column(std::string_view heading);

// The text of one line of a layer table, by column.
class LayerRow {
 public:
  // Throws InputError if `text` cannot be a value of the column. An empty text or "-" changes nothing.
  void set(Column column, std::string_view text);

  // One for each direction, or none and a warning. Throws InputError.
  std::vector<Layer> layers(const LayerRow& defaults, const WarnOfLayer& warn) const;

  std::optional<RnnRow> recurrent;  // of a row whose table has such columns

 private:
  const std::string& operator[](Column column) const { return cells_.at(static_cast<std::size_t>(column)); }
  std::int64_t number(Column column, std::int64_t otherwise) const;
  std::size_t axes(Column column) const;
  bool has_3d_layout() const;
  void find_channels_in_input(const WarnOfLayer& warn);
  int rank() const;
  Extent extent(Column column, std::int64_t neutral) const;
  DataType dtype() const;
  bool is_recurrent() const;
  ConvProblem shape() const;

  std::array<std::string, names_of(Column{}).size()> cells_;
};

}  // namespace convwatch
