#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The form of a layer table, as people type it and spreadsheets save it.
namespace convwatch {

using Cells = std::vector<std::string>;

// A separator of ' ' stands for any run of white space. Quotes and parentheses keep a cell together.
// Gives nothing if a quote is not closed.
std::optional<Cells> split_cells(std::string_view line, char separator);

struct TableHeader {
  char separator = ' ';
  Cells headings;  // an empty one is a spreadsheet's margin or row number

  std::size_t known_columns() const;
};

// A row may hold one column's name, as a layer's. A header holds two, or is the single column of keys.
std::optional<TableHeader> find_header(std::string_view line);

// Whether an unknown heading may be meant for a column, so that ignoring it could change a layer's shape.
bool resembles_a_column(std::string_view heading);

}  // namespace convwatch
