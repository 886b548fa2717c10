#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "workloads/input/cells.h"
#include "workloads/layer_row.h"

// The form of a layer table, as people type it and spreadsheets save it.
namespace convwatch {

using input::Cells;
using input::split_cells;

using AnyColumn = std::variant<std::monostate, Column, RnnColumn>;

struct TableHeader {
  char separator = ' ';
  Cells headings;  // an empty one is a spreadsheet's margin or row number

  std::size_t known_columns() const;
  bool is_recurrent() const;  // it has recurrent layers, and perhaps convolutions too
  bool has_convolutions() const;
  std::vector<AnyColumn> columns() const;  // one for each heading
};

// A row may hold one column's name, as a layer's. A header holds two, or is the single column of keys.
std::optional<TableHeader> find_header(std::string_view line);

// Whether an unknown heading may be meant for a column, so that ignoring it could change a layer's shape.
bool resembles_a_column(std::string_view heading, bool is_recurrent);

}  // namespace convwatch
