#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "workloads/input/cells.h"

// The form of a layer table, as people type it and spreadsheets save it.
namespace convwatch {

using input::Cells;
using input::split_cells;

struct TableHeader {
  char separator = ' ';
  Cells headings;  // an empty one is a spreadsheet's margin or row number

  std::size_t known_columns() const;
  bool is_recurrent() const;  // it has the columns cell and hidden
};

// A row may hold one column's name, as a layer's. A header holds two, or is the single column of keys.
std::optional<TableHeader> find_header(std::string_view line);

// Whether an unknown heading may be meant for a column, so that ignoring it could change a layer's shape.
bool resembles_a_column(std::string_view heading);

}  // namespace convwatch
