#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace convwatch::input {

using Cells = std::vector<std::string>;

// Splits a row of a table. A separator of ' ' stands for any run of white space. Quotes and brackets keep a
// cell together. Gives nothing if a quote is not closed.
std::optional<Cells> split_cells(std::string_view line, char separator);

}  // namespace convwatch::input
