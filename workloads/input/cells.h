#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace convwatch::input {

using Cells = std::vector<std::string>;

// Splits a row of a table. A separator of ' ' stands for any run of white space. Quotes and brackets keep a
// cell together. Gives nothing if a quote is not closed. The header's number of `columns`, which is 0 for
// the header itself, tells a # in a cell from one that begins a comment.
std::optional<Cells> split_cells(std::string_view line, char separator, std::size_t columns = 0);

// "1,024" gives "1024". Any other text stays, as does "1,000" among semicolons, where it may mean 1.
std::string without_thousands(std::string_view cell, char separator);

}  // namespace convwatch::input
