#include "workloads/input/cells.h"

#include "workloads/input/scan.h"

namespace convwatch::input {

namespace {

// Markdown's **bold** and `code`.
std::string_view without_markup(std::string_view cell) {
  for (const std::string_view mark : {"**", "`"}) {
    if (cell.size() > 2 * mark.size() && cell.ends_with(mark) && consume(cell, mark))
      cell.remove_suffix(mark.size());
  }
  return cell;
}

}  // namespace

std::optional<Cells> split_cells(std::string_view line, char separator) {
  Cells cells(1);
  bool quoted = false;
  bool in_tuple = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool separates = c == separator || (separator == ' ' && c == '\t');
    if (c == '"' && quoted && line.substr(i, 2) == "\"\"") {
      cells.back() += line[i++];
    } else if (c == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (separates && !quoted && !in_tuple) {
      if (separator != ' ' || !cells.back().empty()) cells.emplace_back();
    } else if (c == '#' && !quoted && i > 0 && (line[i - 1] == ' ' || line[i - 1] == '\t')) {
      break;
    } else {
      in_tuple = c == '(' || c == '[' ? trim(cells.back()).empty() &&
                                            line.find(c == '(' ? ')' : ']', i) != std::string_view::npos
                                      : in_tuple && c != ')' && c != ']';
      cells.back() += c;
    }
  }
  if (quoted) return std::nullopt;
  for (std::string& cell : cells) cell = std::string(without_markup(trim(cell)));
  if (separator == ' ' && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace convwatch::input
